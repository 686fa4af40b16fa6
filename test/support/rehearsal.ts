/** All that the built `oompa run` needs, with no account: a GitHub, a model and a home. */
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeTree } from '../../src/jobs/local/host.js';
import { startGitHub } from './github/index.js';
import { answer, bash, startModel, turns, type ModelRequest, type Script } from './model.js';
import { startOompa } from './oompa.js';
import { tempDirectory } from './temp.js';
import { until } from './until.js';

export const LABEL = 'good-for-ai';

export const isFeedback = ({ schema }: ModelRequest) => schema?.properties?.replies !== undefined;

export const proposing = (title: string, body: string) =>
  answer({ outcome: 'done', title, body, kind: 'bug' });

/** Answers all the feedback in the prompt. */
export const replyingWith =
  (text: string): Script =>
  ({ schema }) => {
    const ids = schema.properties.replies.items.properties.id.enum;
    return answer({ replies: ids.map((id) => ({ id, action: 'changed', text })) });
  };

export const writing = (word: string) =>
  bash(`echo ${word} > a.txt && git commit -qam 'Make a.txt say ${word}' -m 'It was asked for.'`);

export const DONE = proposing('Make a.txt say two', 'It said one.');

/** Writes "two" for an issue, and "three" for a review. */
export const counting: Script = (request) =>
  isFeedback(request)
    ? turns(writing('three'), replyingWith('It says three now.'))(request)
    : turns(writing('two'), DONE)(request);

export interface RehearsalOptions {
  script?: Script;
  files?: Record<string, string>;
  /** Another installation's entry point. */
  main?: string;
}

export type Rehearsal = Awaited<ReturnType<typeof startRehearsal>>;

export async function startRehearsal(options: RehearsalOptions = {}) {
  const { script = counting, files = { 'a.txt': 'one\n' }, main } = options;
  const [github, model] = await Promise.all([startGitHub(), startModel(script)]);
  const repo = github.addRepository('acme/widgets', { files });
  const home = tempDirectory();
  const keyPath = join(home, 'app.pem');
  const { PRIVATE_KEY, ...app } = github.env;
  writeFileSync(keyPath, PRIVATE_KEY, { mode: 0o600 });
  const workers: ReturnType<typeof startOompa>[] = [];

  const rehearsal = {
    github,
    model,
    repo,
    home,
    keyPath,
    statePath: join(home, '.oompa-state.json'),
    cloneDir: join(home, 'oompa-work'),
    /** Read at each start. */
    env: {
      ...app,
      ...model.vertexEnv,
      PRIVATE_KEY_PATH: keyPath,
      OOMPA_WATCH_INTERVAL: '300ms',
    } as Record<string, string>,

    labelledIssue(opening = { title: 'a.txt is wrong', body: 'It says one.' }) {
      const issue = repo.openIssue({ by: 'reporter', ...opening });
      issue.label('maintainer', LABEL);
      return issue;
    },
    start(...flags: string[]) {
      const worker = startOompa(['run', ...flags], { home, env: rehearsal.env, main });
      workers.push(worker);
      return worker;
    },
    /** Runs a worker that ends by itself. */
    async run(...flags: string[]) {
      const worker = rehearsal.start(...flags);
      return { code: await worker.exited, output: worker.stdout + worker.stderr };
    },
    /** Gives up, with the workers' logs, once none of them is running or the time is over. */
    async until<T>(condition: () => T, what = condition.toString()) {
      const holds = () => {
        const value = condition();
        if (value || workers.some(({ child }) => (child.exitCode ?? child.signalCode) === null)) {
          return value;
        }
        throw new Error(`The worker ended before ${what}`);
      };
      return until(holds, what).catch((error) => {
        throw new Error(`${error.message}\n${rehearsal.logs()}`);
      });
    },

    logs: () => workers.map(({ stdout, stderr }) => stdout + stderr).join(''),
    items: () => Object.values(JSON.parse(readFileSync(rehearsal.statePath, 'utf8')).items),
    jobs() {
      const jobs = join(rehearsal.cloneDir, 'jobs');
      return existsSync(jobs) ? readdirSync(jobs) : [];
    },
    async close() {
      await Promise.all(workers.map((worker) => worker.stop()));
      await Promise.all([model.close(), removeTree(home)]);
      await github.close();
    },
  };
  return rehearsal;
}
