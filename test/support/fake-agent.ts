import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { Agent, AgentRequest } from '../../src/agent/agent.js';

/** Each kind of run, by a field that only its answer has. */
const TASKS = {
  releaseNote: 'implement',
  replies: 'feedback',
  worse: 'judge',
  subject: 'challenge',
  outcome: 'ci',
  text: 'mend',
};

export type Run = ReturnType<typeof describeRun>;
/** What a run comes to: an `answer`, or another `ending`, at `costUsd`. */
export type Played = { answer?: object; ending?: object; costUsd?: number };
export type Play = (run: Run) => Played | Promise<Played>;

function describeRun(request: AgentRequest<unknown>, number: number) {
  const { cwd, schema, signal } = request;
  const fields = schema ? z.toJSONSchema(schema).properties : {};
  const sh = (script: string) =>
    execFileSync('sh', ['-ec', script], { cwd, env: { PATH: process.env.PATH }, stdio: 'pipe' })
      .toString()
      .trim();
  const write = (files: Record<string, string | Buffer>) => {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), content);
    }
  };
  return {
    ...request,
    number,
    task: Object.entries(TASKS).find(([field]) => field in fields)?.[1] ?? 'probe',
    /** A repair answers in the schema of the run that it mends. */
    isRepair: request.prompt.includes('The worker ran the checks'),
    /** The feedback that it is asked to answer. */
    ids: (fields.replies?.items.properties.id.enum ?? []) as string[],
    sh,
    write,
    commit(
      files: Record<string, string | Buffer>,
      message = 'Make the change\n\nIt was asked for.',
    ) {
      write(files);
      const env = { PATH: process.env.PATH };
      const script = 'git add -A && git commit -q --allow-empty -F -';
      execFileSync('sh', ['-c', script], { cwd, env, input: message, stdio: 'pipe' });
    },
    /** Works until it is stopped. */
    hang: () =>
      new Promise<Played>((resolve) => {
        const stopped = () => resolve({ ending: { kind: 'stopped' } });
        if (signal?.aborted) stopped();
        signal?.addEventListener('abort', stopped);
      }),
  };
}

export const done = (answer = {}): Played => ({
  answer: {
    outcome: 'done',
    title: 'Fix the widget',
    body: 'It was wrong.',
    kind: 'bug',
    ...answer,
  },
});

export const replying = (run: Run, action = 'changed', text = 'Done as asked.'): Played => ({
  answer: { replies: run.ids.map((id) => ({ id, action, text })) },
});

export const failing = (reason = 'It went wrong'): Played => ({
  ending: { kind: 'failed', reason },
});

/** Commits a file of its own, and says that all went well. */
export const obliging: Play = (run) => {
  if (run.task === 'probe') return { costUsd: 0 };
  if (run.task === 'judge') return { answer: { worse: 'A', reason: 'It came first.' } };
  run.commit({ [`run-${run.number}.txt`]: 'work\n' });
  if (run.task === 'implement') return done();
  if (run.task === 'feedback') return replying(run);
  return {
    answer: { outcome: 'fixed', text: 'Mended.', subject: 'Improve the widget', body: 'So.' },
  };
};

/** An `Agent` in this process, for the tests that are about the worker and not about the CLI. */
export function fakeAgent(runs: Run[], play: Play): Agent {
  let count = 0;
  return async (request) => {
    const run = describeRun(request, ++count);
    runs.push(run);
    const session = request.resume ?? { id: `session-${run.number}`, totalUsd: 0 };
    request.onEvent?.({ type: 'session', id: session.id, model: 'fake' });
    const { answer, ending, costUsd = 0.25 } = await play(run);
    return {
      ending: ending ?? { kind: 'finished', answer: request.schema?.parse(answer), text: '' },
      costUsd,
      session,
    };
  };
}
