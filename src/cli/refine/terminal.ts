import type { Command } from 'commander';
import type { Agent } from '../../agent/agent.js';
import { claudeAgent } from '../../agent/claude.js';
import * as value from '../../config/values.js';
import { wantsColor } from '../display/color.js';
import { Display } from '../display/display.js';
import { chargeFor, type Workshop } from '../../refine/steps.js';
import type { Sandbox } from '../../process/command.js';
import { ownClaude } from '../find-claude.js';
import { INTERRUPTED, interruption } from '../interruption.js';
import { readPrompt } from './prompt-input.js';
import type { RefineFlags } from './flags.js';
import { here } from '../sources.js';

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

  const bin = await ownClaude(flags.claudeBin && value.program(flags.claudeBin, here()));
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
      spent += chargeFor(run, request.budgetUsd);
      return run;
    },
    budgetLeft: () => Number((budgetUsd - spent).toFixed(6)),
  };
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
