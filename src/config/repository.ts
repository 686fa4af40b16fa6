import type { RepositorySettings, TaskNames } from '../core/settings.js';
import { parseRepositoryFile, type ParsedFile } from './repository-file.js';
import { repositoryFile, type RepositoryFile } from './repository-schema.js';

/** What the host allows. A repository can ask for less, and never for more. */
export interface HostLimits extends Pick<RepositorySettings, 'publish' | 'issueBudget'> {
  personalToken: boolean;
}

type Sources = { own?: string; organisation?: string };

const OWN = '.github/oompa.yml';
const ORGANISATION = ".github/oompa.yml in the owner's .github repository";

/**
 * Reads a repository's settings from the text of its own file and that of its owner's `.github`
 * repository. Its own file, if it has one, stands alone unless it says `_extends: .github`.
 */
export function readRepositorySettings(
  texts: Sources & { names?: Sources },
  host: HostLimits,
  tasks: readonly TaskNames[],
): { settings: RepositorySettings } | { problem: string } {
  const schema = repositoryFile(tasks);
  const { own: ownName = OWN, organisation: sharedName = ORGANISATION } = texts.names ?? {};
  const own = texts.own === undefined ? undefined : parseRepositoryFile(texts.own, ownName, schema);
  if (own && 'problem' in own) return own;

  let inherited: ParsedFile | undefined;
  if (!own || own.values._extends) {
    if (own && texts.organisation === undefined) {
      const advice = 'Add the file, or give Oompa access to that repository';
      return { problem: `${own.locate('_extends')}: found no ${ORGANISATION}. ${advice}` };
    }
    const parsed = parseRepositoryFile(texts.organisation ?? '', sharedName, schema);
    if ('problem' in parsed) return parsed;
    inherited = parsed;
  }

  const settings = settingsOf(merge(inherited?.values, own?.values), host, tasks);
  if (settings.signOff && host.personalToken) {
    const place = (own?.values['sign-off'] ? own : inherited)?.locate('sign-off');
    return {
      problem: `${place}: sign-off needs a GitHub App. With a personal token it would sign in a person's name`,
    };
  }
  return { settings };
}

/** A list is replaced whole, so that a repository can drop a command that it inherits. */
function merge(base: RepositoryFile = {}, own: RepositoryFile = {}): RepositoryFile {
  return { ...base, ...own, evolve: { ...base.evolve, ...own.evolve } };
}

function settingsOf(
  file: RepositoryFile,
  host: HostLimits,
  tasks: readonly TaskNames[],
): RepositorySettings {
  const on = tasks.filter(({ setting }) => setting && file[setting.key] === true);
  return {
    instructions: file.instructions?.trim() ?? '',
    setup: file.setup ?? [],
    verify: file.verify,
    switchedOn: on.flatMap(({ setting }) => setting?.key ?? []),
    watches: on.flatMap(({ reads }) => reads ?? []),
    evolve: { rounds: file.evolve?.rounds ?? 0, challengers: file.evolve?.challengers ?? 1 },
    publish: file.publish === 'handoff' ? 'handoff' : host.publish,
    signOff: file['sign-off'] ?? false,
    ciSecrets: file['ci-secrets'] ?? [],
    network: (file.network ?? []).map((host) => host.toLowerCase()),
    bots: (file.bots ?? []).map((login) => login.replace(/^@/, '').toLowerCase()),
    issueBudget: Math.min(file['issue-budget'] ?? Infinity, host.issueBudget),
  };
}
