import { join } from 'node:path';
import type { Command } from 'commander';
import type { SettingName } from '../../config/declarations.js';
import { loadSettings, readHostSettings } from '../../config/host.js';
import type { Sources } from '../../config/reader.js';
import { findingLines, verdictLines } from './output.js';
import { createLog } from '../display/log.js';
import { failed, skipped, unlessAny, type Finding } from './finding.js';
import { checkGitHub, GITHUB_CHECKS } from './github.js';
import { checkGit } from './programs.js';
import type { Needs } from './toolchain.js';
import { borrowFolder } from './work-folder.js';
import { Mirror } from '../../git/mirror.js';
import { localShell } from '../../process/unconfined.js';
import { AGENT_CHECKS, checkAgent } from './agent.js';
import { gitEnvironment, githubOptions, secretsOf } from '../github-access.js';
import { INTERRUPTED, interruption } from '../interruption.js';
import { standardPage } from '../page.js';
import { sourcesOf } from '../sources.js';

export async function doctor(command: Command): Promise<number> {
  const sources = sourcesOf(command);
  const { settings, auth, provider, scope, error } = readHostSettings(sources);
  const secrets = secretsOf({ auth, provider });
  const signal = interruption();
  const page = standardPage();
  const findings: Finding[] = [];
  const report = (more: Finding[]) => {
    for (const finding of signal.aborted ? [] : more) {
      findings.push(finding);
      page.print(findingLines({ ...finding, text: secrets.redact(finding.text) }, page));
    }
  };

  const fix = 'Correct that in .env or the environment; see docs/settings.md.';
  const problems =
    error.problems.length > 0 ? [failed('Settings', error.problems.join('\n'), fix)] : [];
  report(unlessAny(problems, 'Settings', 'Complete and valid'));
  const git = await checkGit(localShell(gitEnvironment()));
  report([git]);
  const folder = await borrowFolder(settings.cloneDir).catch((cause: unknown) =>
    report([failed('Work folder', cause, 'Choose a --clone-dir that this user can write to.')]),
  );
  try {
    let needs: Needs[] = [];
    if (auth && scope && areValid(['githubApiUrl', 'owners', 'repos'], sources)) {
      const warnings: string[] = [];
      const output = { write: (line: string) => warnings.push(warningIn(line)) };
      const log = createLog({ level: 'warn', format: 'json', secrets, output });
      const options = githubOptions(
        { ...settings, ...scope, auth },
        { log, secrets, signal, now: Date.now },
      );
      const mirror =
        folder && git.result === 'ok'
          ? new Mirror(join(folder.path, 'empty.git'), gitEnvironment(), signal)
          : undefined;
      needs = await checkGitHub({ options, mirror, warnings, report });
    } else report(skipped(GITHUB_CHECKS, "GitHub's settings"));

    if (folder && areValid(['isolation', 'agentNetwork'], sources)) {
      const addressed = areValid(
        ['providerKind', 'vertexBaseUrl', 'anthropicBaseUrl', 'skipVertexAuth'],
        sources,
      );
      await checkAgent({
        ...{ needs, secrets, signal, report },
        settings: { ...settings, cloneDir: folder.path },
        provider: addressed ? provider : undefined,
      });
    } else report(skipped(AGENT_CHECKS, folder ? "the sandbox's settings" : 'a work folder'));
  } finally {
    await folder?.remove();
  }
  if (signal.aborted) return INTERRUPTED;
  page.print(verdictLines(findings, page));
  return findings.some(({ result }) => result === 'failed') ? 1 : 0;
}

/** A default stands in for a wrong setting, and could send a credential where it was not meant to go. */
function areValid(names: SettingName[], sources: Sources): boolean {
  try {
    loadSettings(names, sources);
    return true;
  } catch {
    return false;
  }
}

function warningIn(line: string): string {
  const { msg, err } = JSON.parse(line) as { msg: string; err?: { message: string } };
  return err ? `${msg}: ${err.message}` : msg;
}
