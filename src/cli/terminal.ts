import { resolve } from 'node:path';
import untildify from 'untildify';
import which from 'which';
import type { Agent } from '../agent/agent.js';
import { claudeAgent, pinnedClaude } from '../agent/claude.js';
import { Display } from '../display/display.js';
import type { Workshop } from '../refine/steps.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import type { RefineFlags } from './refine-flags.js';

const INTERRUPTED = 130;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** This person's own environment, which `loop` and `evolve` pass on. */
export function ownEnvironment(): Record<string, string> {
  return { ...process.env } as Record<string, string>;
}

/** Whether stdout is a terminal whose owner has not asked to be spared escape codes. */
export function wantsColor(): boolean {
  const { NO_COLOR, TERM } = process.env;
  return process.stdout.isTTY === true && !NO_COLOR && TERM !== 'dumb';
}

/**
 * Gives `work` this person's Claude, a display and a signal for Ctrl-C. `work` says whether it
 * succeeded, and the result is the exit code.
 */
export async function atTerminal(
  {
    flags,
    sandbox,
    claudeArgs = [],
  }: { flags: RefineFlags; sandbox: Sandbox; claudeArgs?: string[] },
  work: (workshop: Workshop) => Promise<boolean>,
): Promise<number> {
  const bin = await findClaude(flags.claudeBin);
  const args = [...permissionArgs(flags), ...claudeArgs];
  const claude = claudeAgent({ sandbox, bin, model: flags.model, args });

  let left = flags.budget ?? Infinity;
  const agent: Agent = async (request) => {
    const run = await claude(request);
    // A run that died without naming its cost may have spent all that it was allowed.
    left -= run.costUsd ?? request.budgetUsd ?? 0;
    return run;
  };

  // The listeners stay to the end, so that a second Ctrl-C cannot cut the cleaning up short.
  const stop = new AbortController();
  for (const signal of SIGNALS) process.on(signal, () => stop.abort());
  process.stdout.on('error', () => stop.abort());

  const display = new Display(process.stdout, { ...flags, color: wantsColor() });
  try {
    const succeeded = await work({
      agent,
      sandbox,
      budgetLeft: () => Number(left.toFixed(6)),
      signal: stop.signal,
      onEvent: display.show,
    });
    return stop.signal.aborted ? INTERRUPTED : succeeded ? 0 : 1;
  } finally {
    display.close();
  }
}

async function findClaude(named: string | undefined): Promise<string> {
  const found = await which(untildify(named ?? 'claude'), { nothrow: true });
  if (found) return resolve(found);
  if (named) throw new Error(`--claude-bin names ${named}, which is not a program that can run.`);
  return pinnedClaude();
}

function permissionArgs(flags: RefineFlags): string[] {
  if (flags.dangerouslySkipPermissions) return ['--dangerously-skip-permissions'];
  const { permissionMode, allowedTools = [], verify = [] } = flags;
  const rules = [
    ...allowedTools,
    ...verify.map((line) => `Bash(${line.trim().replace(/[\\()]/g, '\\$&')})`),
  ];
  return [
    '--permission-mode',
    permissionMode,
    ...rules.flatMap((rule) => ['--allowedTools', rule]),
  ];
}
