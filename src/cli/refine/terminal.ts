import type { Command } from 'commander';
import type { Agent } from '../../agent/agent.js';
import { claudeAgent } from '../../agent/claude.js';
import * as value from '../../config/values.js';
import { wantsColor } from '../display/color.js';
import { Display } from '../display/display.js';
import { chargeFor } from '../../agent/call.js';
import type { RefineOptions } from '../../refine/options.js';
import type { Shell } from '../../process/command.js';
import { ownClaude } from '../find-claude.js';
import { INTERRUPTED, interruption } from '../interruption.js';
import { readPrompt } from './prompt-input.js';
import type { RefineFlags } from './flags.js';
import { here } from '../sources.js';

type Terminal = RefineOptions & { agent: Agent };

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
  { shell, allowed = [] }: { shell: Shell; allowed?: string[] },
  work: (prompt: string, terminal: Terminal) => Promise<boolean>,
): Promise<number> {
  const signal = interruption();
  const flags = command.opts<RefineFlags>();
  const prompt = await readPrompt(command.args[0], flags.file, signal).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  if (prompt === undefined) return INTERRUPTED;

  const bin = await ownClaude(flags.claudeBin && value.program(flags.claudeBin, here()));
  // With no forwarder to watch, only these events show that a long reply is still coming.
  const args = ['--include-partial-messages', ...permissionArgs(flags, allowed)];
  const claude = claudeAgent({ shell, bin, model: flags.model, args });
  const color = wantsColor(process.stdout, process.env);
  const display = new Display(process.stdout, { ...flags, color });
  try {
    const terminal = {
      ...metered(claude, flags.budget),
      sleepMs: flags.sleep,
      signal,
      onEvent: display.show,
    };
    const succeeded = await work(prompt, terminal);
    if (signal.aborted) return INTERRUPTED;
    return succeeded ? 0 : 1;
  } finally {
    display.close();
  }
}

function metered(claude: Agent, budgetUsd = Infinity): Pick<Terminal, 'agent' | 'budgetLeft'> {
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

function permissionArgs(flags: RefineFlags, allowed: string[]): string[] {
  if (flags.dangerouslySkipPermissions) return ['--dangerously-skip-permissions'];
  const { permissionMode, allowedTools = [], verify = [] } = flags;
  // These go as settings, because --allowedTools would split a command at its brackets and commas.
  const checks = verify.map((line) => `Bash(${line.trim().replace(/[\\()]/g, '\\$&')})`);
  const allow = [...allowed, ...checks];
  return [
    ...(allow.length > 0 ? ['--settings', JSON.stringify({ permissions: { allow } })] : []),
    ...['--permission-mode', permissionMode],
    ...allowedTools.flatMap((rule) => ['--allowedTools', rule]),
  ];
}
