import type { SystemPrompts } from './options.js';
import { totalCost } from '../core/tournament.js';
import { loopPrompt } from './prompts.js';
import { callAgent, failingCommands, sleep, whyUnfinished, type Workshop } from './steps.js';

export interface LoopOptions extends Workshop, SystemPrompts {
  prompt: string;
  cwd: string;
  iterations: number;
  verify: string[];
  sleepMs?: number;
}

export interface Iteration {
  result: 'done' | 'verified' | 'failed-verify' | 'failed' | 'unfinished';
  reason: string;
  costUsd: number;
}

export interface LoopOutcome {
  ending: 'finished' | 'verified' | 'out-of-budget' | 'stopped';
  /** No iteration failed, and the verify commands, if there are any, passed in the end. */
  succeeded: boolean;
  iterations: Iteration[];
  costUsd: number;
}

/** Runs one prompt again and again, each time in a new conversation. */
export async function runLoop(options: LoopOptions): Promise<LoopOutcome> {
  const iterations: Iteration[] = [];
  const ending = await iterate(options, iterations);
  const succeeded =
    ending !== 'stopped' &&
    iterations.every(({ result }) => result !== 'failed') &&
    (options.verify.length === 0 || ending === 'verified');
  const outcome = { ending, succeeded, iterations, costUsd: totalCost(iterations) };
  options.onEvent({ type: 'loop-end', outcome });
  return outcome;
}

async function iterate(options: LoopOptions, played: Iteration[]): Promise<LoopOutcome['ending']> {
  const { cwd, verify, signal, budgetLeft, systemPrompt, appendSystemPrompt } = options;
  let prompt = options.prompt;
  for (let number = 1; number <= options.iterations; number++) {
    if (budgetLeft() <= 0) return 'out-of-budget';
    if (number > 1) await sleep(options, options.sleepMs);
    if (signal?.aborted) return 'stopped';

    options.onEvent({ type: 'iteration', number, of: options.iterations });
    const request = { prompt, cwd, systemPrompt, appendSystemPrompt, budgetUsd: budgetLeft() };
    const { ending, costUsd } = await callAgent(options, {}, request);
    const record = (result: Iteration['result'], reason = '') =>
      played.push({ result, reason, costUsd });

    if (ending.kind !== 'finished') {
      record(ending.kind === 'stopped' ? 'unfinished' : 'failed', whyUnfinished(ending));
      if (ending.kind === 'over-budget') return 'out-of-budget';
    } else if (verify.length === 0) {
      record('done');
    } else {
      const failing = await failingCommands(options, {}, cwd, verify);
      if (failing?.length === 0) {
        record('verified');
        return 'verified';
      }
      record(failing ? 'failed-verify' : 'unfinished');
      prompt = loopPrompt(options.prompt, failing ?? []);
    }
    if (signal?.aborted) return 'stopped';
  }
  return 'finished';
}
