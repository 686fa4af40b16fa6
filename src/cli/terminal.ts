import { resolve } from 'node:path';
import type { Command } from 'commander';
import untildify from 'untildify';
import which from 'which';
import type { Agent } from '../agent/agent.js';
import { claudeAgent, pinnedClaude } from '../agent/claude.js';
import { wantsColor } from '../display/color.js';
import { Display } from '../display/display.js';
import type { Workshop } from '../refine/steps.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { interruption } from './interruption.js';
import { readPrompt } from './prompt-input.js';
import type { RefineFlags } from './refine-flags.js';

const INTERRUPTED = 130;

/** This person's own environment, which `loop` and `evolve` pass on. */
export function ownEnvironment(): Record<string, string> {
  return { ...process.env } as Record<string, string>;
}

/**
 * Gives `work` the prompt, this person's Claude, a display and a signal for Ctrl-C. `work` says
 * whether it succeeded, and the result is the exit code.
 */
export async function atTerminal(
  command: Command,
  sandbox: Sandbox,
  work: (prompt: string, workshop: Workshop) => Promise<boolean>,
): Promise<number> {
  const signal = interruption();
  const flags = command.opts<RefineFlags>();
  const prompt = await readPrompt(command.args[0], flags.file, signal).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  if (prompt === undefined) return INTERRUPTED;

  const bin = await findClaude(flags.claudeBin);
  const claude = claudeAgent({ sandbox, bin, model: flags.model, args: permissionArgs(flags) });
  const color = wantsColor(process.stdout, process.env);
  const display = new Display(process.stdout, { ...flags, color });
  try {
    const workshop = { ...metered(claude, flags.budget), sandbox, signal, onEvent: display.show };
    const succeeded = await work(prompt, workshop);
    if (signal.aborted) return INTERRUPTED;
    return succeeded ? 0 : 1;
  } finally {
    display.close();
  }
}

function metered(claude: Agent, budgetUsd = Infinity): Pick<Workshop, 'agent' | 'budgetLeft'> {
  let spent = 0;
  return {
    async agent(request) {
      const run = await claude(request);
      // A run that died without naming its cost may have spent all that it was allowed.
      spent += run.costUsd ?? request.budgetUsd ?? 0;
      return run;
    },
    budgetLeft: () => Number((budgetUsd - spent).toFixed(6)),
  };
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
  // These go as settings, because --allowedTools would split a command at its brackets and commas.
  const allow = verify.map((line) => `Bash(${line.trim().replace(/[\\()]/g, '\\$&')})`);
  return [
    ...(allow.length > 0 ? ['--settings', JSON.stringify({ permissions: { allow } })] : []),
    ...['--permission-mode', permissionMode],
    ...allowedTools.flatMap((rule) => ['--allowedTools', rule]),
  ];
}
