import { posix } from 'node:path';
import type { Agent, AgentRun, Ending } from '../agent/agent.js';
import { claudeAgent } from '../agent/claude.js';
import type { Forwarder, Pass } from '../gateway/forwarder.js';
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

export interface WorkerAgentOptions {
  runner: Runner;
  forwarder: Forwarder;
  bin: string;
  model?: string;
  timeoutMs: number;
  silenceMs?: number;
  /** More variables, such as git's identity. They replace the defaults. */
  env?: Record<string, string>;
  /** Hears each run's token before it is used, so that it can be redacted. */
  onToken?: (token: string) => void;
}

/** The agent as the worker runs it: unattended, deaf to the repository's settings, with no key. */
export function workerAgent(options: WorkerAgentOptions): Agent {
  const { runner, forwarder, bin, model, timeoutMs, silenceMs } = options;
  // The sessions are kept in the workspace, and outside the worktree.
  const configDirectory = posix.join(runner.folder, 'claude');
  let envFile: Promise<string> | undefined;
  return async (request) => {
    const { pass, env: access } = forwarder.admit(request.budgetUsd);
    options.onToken?.(pass.token);
    const signal = request.signal ? AbortSignal.any([request.signal, pass.signal]) : pass.signal;
    const start = async () => {
      const env = {
        ...{ ...ENV, ...options.env, ...access },
        CLAUDE_CONFIG_DIR: configDirectory,
        CLAUDE_ENV_FILE: await (envFile ??= hideFromCommands(runner, Object.keys(access))),
      };
      const patience = { timeoutMs, silenceMs, traffic: pass.traffic };
      const how = { shell: runner.shell, bin, model, env, args: ARGS, tools: TOOLS };
      return claudeAgent({ ...how, ...patience })({ ...request, signal });
    };
    const run = await start()
      .catch(hostFault)
      .finally(() => pass.end());
    // The meter also sees what others in the job ask of the model. Another CLI may know newer prices.
    const costUsd = Math.max(pass.spentUsd, run.costUsd ?? 0);
    return { ...run, ending: endingOf(run, pass), costUsd };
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
  if (pass.cutOff && ending.kind !== 'finished') return { kind: 'over-budget' };
  return ending.kind === 'unavailable' && pass.fault ? { ...ending, reason: pass.fault } : ending;
}

/** Claude Code runs this file before each of its commands. A project's tests often use a key if they see one. */
async function hideFromCommands({ shell, folder }: Runner, names: string[]): Promise<string> {
  const file = posix.join(folder, 'claude-env.sh');
  const argv = ['sh', '-c', 'cat > "$1.$$" && mv -f "$1.$$" "$1"', 'sh', file];
  const { exitCode, stderr } = await shell(
    { argv, cwd: folder },
    { input: `unset ${names.join(' ')}\n` },
  );
  if (exitCode !== 0) throw new Error(`Could not write ${file}: ${stderr}`);
  return file;
}
