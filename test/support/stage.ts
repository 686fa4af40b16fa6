/**
 * The real worker in this process, against the stand-in GitHub and real git, with a fake agent and
 * the stand-in's clock.
 *
 *   const stage = await setStage();
 *   const issue = stage.labelledIssue();
 *   await stage.poll();                  // lets time pass, polls, and waits for all the work
 *   stage.repo.pulls[0].comment('maintainer', 'Rename it.');
 *   stage.play = (run) => replying(run, 'answered');
 *   await stage.close();
 */
import { setMaxListeners } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { githubOptions, secretsOf } from '../../src/cli/github-access.js';
import { loadHostSettings } from '../../src/config/host.js';
import { createLog } from '../../src/cli/display/log.js';
import { connectGitHub } from '../../src/github/github.js';
import { removeTree } from '../../src/jobs/local/host.js';
import { SaveError, Store } from '../../src/state/store.js';
import { TASKS } from '../../src/tasks/index.js';
import { Worker } from '../../src/worker/worker.js';
import { fakeAgent, obliging, type Play, type Run } from './fake-agent.js';
import { startGitHub, type Options } from './github/index.js';
import { memoryExecutor, type MemoryExecutor } from './memory-executor.js';
import { tempDirectory } from './temp.js';

export const LABEL = 'good-for-ai';

export interface StageOptions {
  files?: Record<string, string>;
  /** The text of `.github/oompa.yml`. */
  yml?: string;
  /** Host settings, as variables. */
  env?: Record<string, string>;
  /** Act with this person's token, in place of the App. */
  tokenOf?: string;
  github?: Options;
  tasks?: typeof TASKS;
}

export type Stage = Awaited<ReturnType<typeof setStage>>;

export async function setStage(options: StageOptions = {}) {
  const { tasks = TASKS } = options;
  const github = await startGitHub(options.github);
  const files = { 'README.md': '# widgets\n', 'a.txt': 'one\n', ...options.files };
  if (options.yml) files['.github/oompa.yml'] = options.yml;
  const repo = github.addRepository('acme/widgets', { files });
  const home = tempDirectory();
  const credentials = options.tokenOf
    ? {
        GITHUB_TOKEN: github.personalToken(options.tokenOf),
        OOMPA_GITHUB_API_URL: github.url,
        OOMPA_REPO: 'acme/widgets',
      }
    : github.env;
  const runs: Run[] = [];
  const expected: RegExp[] = [];
  const agent = fakeAgent(runs, (run) => stage.play(run));
  let running: Awaited<ReturnType<typeof start>> | undefined;

  async function start() {
    const env = { ...credentials, ...stage.env };
    const settings = loadHostSettings({ flags: {}, env, cwd: home, home });
    const secrets = secretsOf(settings);
    const output = { write: (line: string) => stage.logs.push(line) };
    const log = createLog({ level: 'info', format: 'json', secrets, output });
    const stop = new AbortController();
    setMaxListeners(Infinity, stop.signal);
    const shared = { log, secrets, signal: stop.signal, now: github.now };
    const store = await Store.open(settings.statePath, log, { readOnly: settings.dryRun });
    const path = process.env.PATH;
    const executor = (stage.executor = memoryExecutor(settings.cloneDir));
    // As under bubblewrap.
    executor.sharesPorts = false;
    const worker = new Worker({
      ...{ ...shared, settings, store, executor, tasks, gitEnv: { PATH: path } },
      github: connectGitHub({
        ...githubOptions(settings, shared, tasks),
        retryBaseMs: 1,
        spaceWrites: false,
      }),
      agentIn: () => agent,
    });
    return { worker, store, stop, executor, settings };
  }

  const stage = {
    github,
    repo,
    statePath: join(home, '.oompa-state.json'),
    cloneDir: join(home, 'oompa-work'),
    /** Read at each start. */
    env: {
      CLOUD_ML_REGION: 'us-east5',
      ANTHROPIC_VERTEX_PROJECT_ID: 'test-project',
      ...options.env,
    },
    /** Replace it to change what the agent does from now on. */
    play: obliging as Play,
    runs,
    logs: [] as string[],
    /** The running worker's. */
    executor: undefined as MemoryExecutor,

    /** Says which warnings and errors the story is about. Any other fails the test. */
    expectErrors: (...patterns: RegExp[]) => void expected.push(...patterns),
    unexpectedErrors: () =>
      stage.logs.filter(
        (line) =>
          /"level":(40|50|"warn"|"error")/.test(line) && !expected.some((it) => it.test(line)),
      ),

    labelledIssue(opening = {}) {
      const issue = repo.openIssue({ by: 'stranger', body: 'It says one.', ...opening });
      issue.label('maintainer', LABEL);
      return issue;
    },
    relabel(item, by = 'maintainer') {
      item.unlabel(by, LABEL);
      item.label(by, LABEL);
    },
    /** A labelled issue, taken as far as its pull request. The runs so far are forgotten. */
    async openPull() {
      const issue = stage.labelledIssue();
      await stage.poll();
      const pull = repo.pulls.find(({ head }) => head === `ai/issue-${issue.number}`);
      if (!pull) throw new Error(`No pull request was opened:\n${stage.logs.join('')}`);
      return { issue, pull, implementation: stage.runs.splice(0).at(-1) };
    },

    /** Starts the worker if it is not running. */
    worker: async () => (running ??= await start()).worker,
    /** Lets a poll interval pass and polls, without waiting for the work that this finds. */
    async look() {
      const worker = await stage.worker();
      github.advance(running.settings.pollIntervalMs);
      await worker.poll();
      return worker;
    },
    async poll(times = 1) {
      for (let count = 0; count < times; count++) await (await stage.look()).idle();
    },
    /** As on SIGTERM. */
    async stop() {
      const stopping = running;
      if (!stopping) return;
      stopping.stop.abort();
      await stopping.worker.stop();
      await stopping.executor.close();
      // A killed process has no write still under way when the next one starts.
      await stopping.store['writing'];
      if (running === stopping) running = undefined;
    },
    /** As on SIGKILL: from this moment nothing more is saved or sent. */
    kill() {
      const killed = () => Promise.reject(new SaveError('The worker was killed'));
      // A save that is queued already would write what the worker does as it winds down.
      if (running) running.store.save = running.store['db'].write = killed;
      return stage.stop();
    },
    async loseState() {
      await stage.kill();
      for (const end of ['', '.backup']) rmSync(stage.statePath + end, { force: true });
    },

    /** What is on disk. */
    state: () => JSON.parse(readFileSync(stage.statePath, 'utf8')),
    items: () => Object.values(stage.state().items),
    jobs() {
      const jobs = join(stage.cloneDir, 'jobs');
      return existsSync(jobs) ? readdirSync(jobs).map((name) => join(jobs, name)) : [];
    },
    /** All that any run was told. */
    prompts: () => stage.runs.map((run) => `${run.appendSystemPrompt}\n${run.prompt}`).join('\n'),
    async close() {
      await stage.stop();
      await github.close();
      await removeTree(home);
    },
  };
  return stage;
}

const isOurs = ({ body }) => body.startsWith('<!-- oompa ');
const isStatus = ({ body }) => /^<!-- oompa \S+:status/.test(body);

/** What Oompa has said under an issue, a pull request or a thread, apart from its status comment. */
export const saidOn = ({ comments }): string[] =>
  comments.filter((comment) => isOurs(comment) && !isStatus(comment)).map(({ body }) => body);

export const statusesOn = ({ comments }): string[] =>
  comments.filter(isStatus).map(({ body }) => body);

/** The files in a pull request's diff. */
export const changedBy = (pull): string[] => pull.diff().match(/(?<=^diff --git a\/)\S+/gm);
