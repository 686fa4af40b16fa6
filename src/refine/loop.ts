import type { Agent } from '../agent/agent.js';
import { callAgent, whyUnfinished } from '../agent/call.js';
import { totalCost } from '../core/tournament.js';
import { runCommand } from '../jobs/commands.js';
import type { Shell } from '../process/command.js';
import type { RefineOptions, SystemPrompts } from './options.js';
import type { Iteration, LoopOutcome } from './outcome.js';
import { loopPrompt } from './prompts.js';
import { sleep, unlessStopped } from './waiting.js';

export interface LoopOptions extends RefineOptions, SystemPrompts {
  agent: Agent;
  shell: Shell;
  prompt: string;
  cwd: string;
  iterations: number;
  verify: string[];
}

/** Runs one prompt again and again in a person's own folder, each time in a new conversation. */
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
  const { agent, cwd, verify, signal, onEvent, budgetLeft, systemPrompt, appendSystemPrompt } =
    options;
  let prompt = options.prompt;
  for (let number = 1; number <= options.iterations; number++) {
    if (budgetLeft() <= 0) return 'out-of-budget';
    if (number > 1) await sleep(options);
    if (signal?.aborted) return 'stopped';

    onEvent({ type: 'iteration', number, of: options.iterations });
    const request = { prompt, cwd, systemPrompt, appendSystemPrompt, budgetUsd: budgetLeft() };
    const { ending, costUsd } = await callAgent(agent, { ...request, signal, onEvent });
    const record = (result: Iteration['result'], reason = '') =>
      played.push({ result, reason, costUsd });

    if (ending.kind !== 'finished') {
      record(ending.kind === 'stopped' ? 'unfinished' : 'failed', whyUnfinished(ending));
      if (ending.kind === 'over-budget') return 'out-of-budget';
      if (ending.kind === 'unavailable' && ending.lasting) return 'unavailable';
    } else if (verify.length === 0) {
      record('done');
    } else {
      const failing = await unlessStopped(options, failingCommands(options));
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

async function failingCommands(options: LoopOptions) {
  const results = [];
  for (const command of options.verify) {
    results.push(await runCommand(options.shell, options.cwd, command, options));
  }
  return results.filter(({ passed }) => !passed);
}
