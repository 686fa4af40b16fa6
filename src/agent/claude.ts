import type { Shell } from '../process/command.js';
import type { Agent, AgentRequest, AgentRun, Ending } from './agent.js';
import { classify } from './ending.js';
import { argumentsFor, BASE_ENV, inputFor } from './invocation.js';
import { ownCost } from './result.js';
import { StreamReader } from './stream.js';
import { Watchdog, type Patience } from './watchdog.js';

export { pinnedClaude } from './pinned-claude.js';

const MAX_INPUT_MB = 8;

export interface ClaudeOptions extends Patience {
  shell: Shell;
  bin: string;
  model?: string;
  /** More arguments for the CLI, such as its permission mode. */
  args: string[];
  /** The only tools to offer. By default, all that the CLI has. */
  tools?: string[];
  env?: Record<string, string>;
}

/** An agent that runs `claude -p`. */
export function claudeAgent(options: ClaudeOptions): Agent {
  return async (request) => {
    const input = inputFor(request);
    const refusal = reasonNotToStart(request, input);
    if (refusal) return { ending: refusal, costUsd: 0, session: request.resume };

    const command = {
      argv: [options.bin, ...argumentsFor(request, options), ...options.args],
      cwd: request.cwd,
      env: { ...BASE_ENV, ...options.env },
    };
    const reader = new StreamReader((event) => request.onEvent?.(event));
    const watchdog = new Watchdog(options, request.signal);
    const { stderr } = await options
      .shell(command, {
        input,
        signal: watchdog.signal,
        onStdout(chunk) {
          reader.push(chunk);
          watchdog.heard(reader.result);
        },
      })
      .finally(() => watchdog.close());
    reader.end();

    const result = watchdog.resultAtStop ?? reader.result;
    const ending = classify(
      { interruption: watchdog.interruption, result, stderr },
      request.schema,
    );
    if (ending.kind === 'session-gone') return { ending, costUsd: 0, session: undefined };
    return { ending, ...account(reader, request) };
  };
}

function reasonNotToStart(
  request: AgentRequest<unknown>,
  input: string,
): Ending<never> | undefined {
  if (request.signal?.aborted) return { kind: 'stopped' };
  if (request.budgetUsd !== undefined && request.budgetUsd <= 0) return { kind: 'over-budget' };
  if (request.prompt.trim() === '') return { kind: 'failed', reason: 'The prompt is empty.' };
  if (Buffer.byteLength(input) > MAX_INPUT_MB * 1e6) {
    return { kind: 'failed', reason: `The prompt is larger than ${MAX_INPUT_MB} MB. Shorten it.` };
  }
}

function account(
  { sessionId, result, model }: StreamReader,
  { resume }: AgentRequest<unknown>,
): Omit<AgentRun<unknown>, 'ending'> {
  // The CLI announces its session before it asks anything of the model.
  if (!sessionId && !result?.totalUsd) return { costUsd: 0, session: resume };
  const earlierUsd = resume?.totalUsd ?? 0;
  return {
    costUsd: result && ownCost(result, earlierUsd),
    model,
    session: sessionId ? { id: sessionId, totalUsd: result?.totalUsd ?? earlierUsd } : resume,
  };
}
