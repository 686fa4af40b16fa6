import { Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../../config/duration.js';
import * as value from '../../config/values.js';
import { COMPARE_PROMPT, IMPROVE_PROMPT, JUDGE_RETRIES } from '../../refine/defaults.js';

const MOST_CHALLENGERS = 32;

export interface RefineFlags {
  file?: string;
  iterations: number;
  sleep?: number;
  verify?: string[];
  budget?: number;
  model?: string;
  systemPrompt?: string;
  appendSystemPrompt?: string;
  permissionMode: string;
  allowedTools?: string[];
  dangerouslySkipPermissions?: boolean;
  claudeBin?: string;
  verbose?: boolean;
  json?: boolean;
  statusLine: boolean;
}

export interface EvolveFlags extends RefineFlags {
  improve: string;
  compare: string;
  challengers: number;
  patience?: number;
  setup?: string[];
  compareErrorRetries: number;
  improveSystemPrompt?: string;
  appendImproveSystemPrompt?: string;
  compareSystemPrompt?: string;
  appendCompareSystemPrompt?: string;
  debugKeepBranches?: boolean;
}

export function loopCommand(): Command {
  const command = new RefineCommand('loop')
    .description('run a prompt in this folder, once or again and again')
    .option('-n, --iterations <count>', 'how many times to run it', count(1), 1)
    .option('-s, --sleep <duration>', 'pause between iterations, such as 30s or 2h30m', duration)
    .option('--verify <command>', 'stop once this passes (repeatable)', another)
    .option('--system-prompt <text>', "replace Claude's system prompt")
    .option('--append-system-prompt <text>', "add to Claude's system prompt");
  return withSharedFlags(command);
}

export function evolveCommand(): Command {
  const command = new RefineCommand('evolve')
    .description('implement a prompt on a new branch, then improve it by tournament')
    .option('-n, --iterations <count>', 'how many rounds to play', count(0), 3)
    .option('-s, --sleep <duration>', 'pause between rounds, such as 30s or 2h30m', duration)
    .option('-i, --improve <prompt>', 'what challengers are to do', filled, IMPROVE_PROMPT)
    .option('-c, --compare <prompt>', 'what the judge is to do', filled, COMPARE_PROMPT)
    .option('--challengers <count>', 'how many run at once', count(1, MOST_CHALLENGERS), 1)
    .option('--patience <count>', 'stop after this many rounds with no new winner', count(1))
    .option('--setup <command>', 'prepare each worktree with this (repeatable)', another)
    .option('--verify <command>', 'a challenger that breaks this loses (repeatable)', another)
    .option('--compare-error-retries <count>', 'retries for no verdict', count(0), JUDGE_RETRIES)
    .option('--debug-keep-branches', "keep the losers' branches")
    .option('--system-prompt <text>', "replace the first implementation's system prompt")
    .option('--append-system-prompt <text>', "add to the first implementation's system prompt")
    .option('--improve-system-prompt <text>', "replace the challengers' system prompt")
    .option('--append-improve-system-prompt <text>', "add to the challengers' system prompt")
    .option('--compare-system-prompt <text>', "replace the judge's system prompt")
    .option('--append-compare-system-prompt <text>', "add to the judge's system prompt");
  return withSharedFlags(command);
}

function withSharedFlags(command: Command): Command {
  return command
    .argument('[prompt]', 'the prompt; with - or none, it is read from stdin')
    .option('-f, --file <path>', 'read the prompt from this file')
    .option('--budget <dollars>', 'the most to spend in all, in US dollars', budget)
    .option('--model <name>', 'the model to use', filled)
    .option('--permission-mode <mode>', "Claude's permission mode", filled, 'acceptEdits')
    .option(
      '--allowed-tools <rule>',
      'also allow this, such as "Bash(npm *)" (repeatable)',
      another,
    )
    .option('--dangerously-skip-permissions', 'allow every tool call')
    .option('--claude-bin <path>', 'default: claude on PATH, or else the pinned copy', filled)
    .option('-v, --verbose', 'show whole commands and more of their output')
    .option('--json', 'print the events as JSON lines')
    .addOption(new Option('--status-line', 'show a live status line').default(true))
    .option('--no-status-line', 'hide it; the same as --status-line=false');
}

/** Also reads switches as Go programs take them, such as `--status-line=false`. */
class RefineCommand extends Command {
  override parseOptions(args: string[]) {
    const end = args.includes('--') ? args.indexOf('--') : args.length;
    const flags = args.slice(0, end).flatMap((arg) => this.asSwitch(arg));
    return super.parseOptions([...flags, ...args.slice(end)]);
  }

  private asSwitch(arg: string): string[] {
    const [, flag, on] = /^(-[\w-]+)=(?:(true|t|1)|false|f|0)$/i.exec(arg) ?? [];
    const option = this.options.find(({ long, short }) => flag && [long, short].includes(flag));
    if (!flag || !option?.isBoolean()) return [arg];
    if (on) return [flag];
    return this.options.flatMap((other) =>
      other.negate && other.attributeName() === option.attributeName() ? (other.long ?? []) : [],
    );
  }
}

function count(least: number, most = 1_000_000) {
  return (text: string): number => {
    const number = /^\d+$/.test(text.trim()) ? Number(text) : NaN;
    if (number >= least && number <= most) return number;
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

function duration(text: string): number {
  return asArgument(() => parseDuration(text));
}

function budget(text: string): number {
  return asArgument(() => value.budget(text));
}

function filled(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}

function another(text: string, earlier: string[] = []): string[] {
  return [...earlier, filled(text)];
}

/** Commander names the flag in front of an error of its own kind. */
function asArgument<Value>(parse: () => Value): Value {
  try {
    return parse();
  } catch (error) {
    throw new InvalidArgumentError(`${(error as Error).message}.`);
  }
}
