import { posix } from 'node:path';
import type { Agent, AgentRun, Ending } from '../agent/agent.js';
import { claudeAgent } from '../agent/claude.js';
import type { Forwarder, Pass } from '../gateway/forwarder.js';
import { priceOf } from '../gateway/prices.js';
import { READING_TOOLS } from '../agent/invocation.js';
import { JobLost, type Runner } from './executor.js';

const TOOLS = ['Bash', 'Edit', 'Write', ...READING_TOOLS];

const ARGS = [
  // Nobody is there to ask. The sandbox is the boundary.
  '--dangerously-skip-permissions',
  // A repository's settings can run commands and redirect the model's traffic.
  ...['--setting-sources', '', '--disable-slash-commands'],
  ...['--settings', JSON.stringify({ attribution: { commit: '', pr: '' } })],
];

const ENV = {
  // Without it, the CLI refuses to skip permissions as root.
  IS_SANDBOX: '1',
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
  // About half a minute of trying. After that the worker pauses, and resumes the session later.
  CLAUDE_CODE_MAX_RETRIES: '6',
  BASH_DEFAULT_TIMEOUT_MS: String(10 * 60_000),
  BASH_MAX_TIMEOUT_MS: String(30 * 60_000),
};

/** Below this, a difference between the meter and the CLI is put down to estimates and rounding. */
const NEGLIGIBLE_USD = 0.01;

export interface WorkerAgentOptions {
  runner: Runner;
  forwarder: Forwarder;
  bin: string;
  model?: string;
  timeoutMs: number;
  /** More variables, such as git's identity. They replace the defaults. */
  env?: Record<string, string>;
  /** Hears each run's token before it is used, so that it can be redacted. */
  onToken?: (token: string) => void;
}

/** The agent as the worker runs it: unattended, deaf to the repository's settings, with no key. */
export function workerAgent(options: WorkerAgentOptions): Agent {
  const { runner, forwarder, bin, model, timeoutMs } = options;
  // The sessions are kept in the workspace, and outside the worktree.
  const configDirectory = posix.join(runner.folder, 'claude');
  return async (request) => {
    const { pass, env: access } = forwarder.admit(request.budgetUsd);
    options.onToken?.(pass.token);
    const env = { ...ENV, ...options.env, ...access, CLAUDE_CONFIG_DIR: configDirectory };
    const agent = claudeAgent({
      shell: runner.shell,
      bin,
      model,
      timeoutMs,
      args: ARGS,
      tools: TOOLS,
      env,
    });
    const signal = request.signal ? AbortSignal.any([request.signal, pass.signal]) : pass.signal;
    const run = await agent({ ...request, signal })
      .catch(hostFault)
      .finally(() => pass.end());
    return { ...run, ending: endingOf(run, pass), costUsd: costOf(run, pass) };
  };
}

/** As an ending, it costs what the meter saw, and not its whole budget. */
function hostFault(error: Error): AgentRun<never> {
  const ending = {
    kind: 'unavailable',
    reason: error.message,
    crashed: error instanceof JobLost,
  } as const;
  return { ending, costUsd: undefined, session: undefined };
}

function endingOf<Answer>({ ending }: AgentRun<Answer>, pass: Pass): Ending<Answer> {
  if (pass.cutOff) return { kind: 'over-budget' };
  return ending.kind === 'unavailable' && pass.fault ? { ...ending, reason: pass.fault } : ending;
}

/** The CLI's figure, plus whatever passed the meter without the CLI knowing. */
function costOf({ costUsd, usage }: AgentRun<unknown>, { spentUsd }: Pass): number {
  if (costUsd === undefined) return spentUsd;
  // The CLI's tokens at the meter's prices, so that a difference in prices is not taken for traffic.
  const knownUsd = usage
    ? Object.entries(usage).reduce((usd, [model, used]) => usd + priceOf(model, used), 0)
    : costUsd;
  const unknownUsd = spentUsd - knownUsd;
  return unknownUsd > NEGLIGIBLE_USD ? costUsd + unknownUsd : costUsd;
}
