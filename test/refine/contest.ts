import { appendFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Agent, AgentRequest, Ending } from '../../src/agent/agent.js';
import { inProcessExecutor } from '../../src/jobs/local/in-process.js';
import { Pipeline, type PipelineOptions } from '../../src/pipeline/pipeline.js';
import type { RefineEvent } from '../../src/refine/events.js';
import type { TournamentOptions } from '../../src/refine/options.js';
import { runTournament } from '../../src/refine/tournament.js';
import { project } from './project.js';

export type Request = AgentRequest<unknown>;
type Later<Value> = Value | Promise<Value>;

type Rules = Partial<
  TournamentOptions & Pick<PipelineOptions, 'setup' | 'verify'> & { agent: Agent }
>;

export interface Players {
  /** By default a candidate adds a line with its own name to `work.txt`. */
  write?: (name: string, request: Request) => Later<Ending<unknown> | void>;
  /** Gets the two diffs. By default it prefers the one whose last name sorts later. */
  judge?: (a: string, b: string, request: Request) => Later<'A' | 'B' | Ending<unknown>>;
}

export const sign = (name: string, { cwd }: Request) =>
  appendFileSync(join(cwd, 'work.txt'), `${name}\n`);

const lastName = (diff: string) => diff.match(/(?<=^\+)(first|r\dc\d+)$/gm)!.at(-1)!;
export const preferLater = (a: string, b: string) => (lastName(a) < lastName(b) ? 'A' : 'B');

/** A tournament over real git, whose agent is played by functions. Writing costs $1, judging 25¢. */
export function contest(players: Players = {}, files?: Record<string, string>) {
  const repo = project(files);
  const calls: (Request & { name: string })[] = [];
  const events: RefineEvent[] = [];
  const ledger = { spent: 0 };

  async function play(request: Request): Promise<Ending<unknown>> {
    const { write = sign, judge = preferLater } = players;
    const name = request.readOnly ? 'judge' : basename(request.cwd);
    calls.push({ ...request, name });
    if (!request.readOnly) {
      const answer = { subject: `Do the task as ${name}`, body: 'It was asked for.' };
      return (await write(name, request)) ?? { kind: 'finished', answer, text: '' };
    }
    const [, a, b] = /<A>\n([^]*)<\/A>\n\n<B>\n([^]*)<\/B>/.exec(request.prompt)!;
    const worse = await judge(a, b, request);
    if (typeof worse !== 'string') return worse;
    return { kind: 'finished', answer: { worse, reason: `${worse} is untidy.` }, text: '' };
  }
  const player = async (request: Request) => {
    const ending = await play(request);
    const costUsd = request.readOnly ? 0.25 : 1;
    ledger.spent += costUsd;
    return { ending, costUsd, session: undefined };
  };

  const directory = join(repo.root, 'work');
  async function run({ agent = player as Agent, setup = [], verify = [], ...options }: Rules = {}) {
    const executor = inProcessExecutor({ directory, env: repo.env });
    const onEvent = (event: RefineEvent) => void events.push(event);
    const pipeline = new Pipeline({
      ...{ executor, setup, verify, onEvent, signal: options.signal },
      repository: { id: 0, objects: join(repo.path, '.git/objects'), git: repo.repository },
      refs: {},
      author: { name: 'developer', email: 'developer@example.com' },
      workspace: 'evolve',
      branch: 'evolve',
      agentIn: () => agent,
      trailers: [],
    });
    return runTournament({
      ...{ pipeline, onEvent },
      take: 'everything',
      branchPrefix: 'evolve',
      refPrefix: 'refs/heads/',
      task: 'Sign the work',
      base: repo.base,
      rounds: 1,
      challengers: 1,
      budgetLeft: () => Infinity,
      ...options,
    }).finally(() => executor.close());
  }
  const candidates = join(directory, 'jobs/evolve/candidates');
  const callsOf = (who: string) => calls.filter(({ name }) => name === who);
  return { ...repo, run, candidates, calls, callsOf, events, ledger, players };
}
