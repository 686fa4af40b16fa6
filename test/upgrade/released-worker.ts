/** The last release that wrote format 1, taken from the project's history and run in this process. */
import { execFileSync } from 'node:child_process';
import { setMaxListeners } from 'node:events';
import { symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Play } from '../support/fake-agent.js';
import type { Stage } from '../support/stage.js';
import { tempDirectory } from '../support/temp.js';

const RELEASE = '404c002';
const PROJECT = fileURLToPath(new URL('../..', import.meta.url));

/** Its fake agent comes with it, since the release asks for answers in its own shapes. */
const MODULES = [
  'src/cli/github-access.ts',
  'src/config/host.ts',
  'src/display/log.ts',
  'src/github/github.ts',
  'src/sandbox/isolation.ts',
  'src/state/store.ts',
  'src/worker/worker.ts',
  'test/support/fake-agent.ts',
];

async function loadRelease() {
  const folder = tempDirectory();
  const archive = join(folder, 'release.tar');
  const paths = ['package.json', 'src', 'test/support/fake-agent.ts'];
  try {
    execFileSync('git', ['archive', '-o', archive, RELEASE, ...paths], { cwd: PROJECT });
  } catch (cause) {
    throw new Error(`This needs commit ${RELEASE}. Run \`git fetch --unshallow\`.`, { cause });
  }
  execFileSync('tar', ['-xf', archive], { cwd: folder });
  symlinkSync(join(PROJECT, 'node_modules'), join(folder, 'node_modules'));
  const modules = [];
  for (const path of MODULES) modules.push(await import(join(folder, path)));
  return Object.assign({}, ...modules);
}

let loading: ReturnType<typeof loadRelease> | undefined;

export type ReleasedWorker = Awaited<ReturnType<typeof startRelease>>;

/** Starts it on a stage's GitHub, state file and work folder, in place of the stage's own worker. */
export async function startRelease(stage: Stage, play: Play) {
  const release = await (loading ??= loadRelease());
  const { github } = stage;
  const home = dirname(stage.statePath);
  const env = { ...github.env, ...stage.env };
  const settings = release.loadHostSettings({ flags: {}, env, cwd: home, home });
  const secrets = release.secretsOf(settings);
  const logs: string[] = [];
  const output = { write: (line: string) => logs.push(line) };
  const log = release.createLog({ level: 'info', format: 'json', secrets, output });
  const stop = new AbortController();
  setMaxListeners(Infinity, stop.signal);
  const shared = { log, secrets, signal: stop.signal, now: github.now };
  const store = await release.Store.open(settings.statePath, log);
  const path = process.env.PATH;
  const isolation = await release.openIsolation({
    ...{ mode: 'none', network: 'open', directory: settings.cloneDir, path },
    ...{ readOnly: [], env: {}, hostPorts: [], secrets: [] },
  });
  const agent = release.fakeAgent([], (run) => released.play(run));
  const options = {
    ...release.githubOptions(settings, shared),
    retryBaseMs: 1,
    spaceWrites: false,
  };
  const worker = new release.Worker({
    ...{ ...shared, settings, store, isolation, gitEnv: { PATH: path } },
    github: release.connectGitHub(options),
    agentIn: () => agent,
  });
  stop.signal.addEventListener('abort', () => void worker.stop());

  let isLastSave: (item) => unknown = () => false;
  const write = store.db.write.bind(store.db);
  store.db.write = async () => {
    stop.signal.throwIfAborted();
    const last = Object.values(store.state.items).some(isLastSave);
    const written = write();
    if (last) stop.abort();
    await written;
    stop.signal.throwIfAborted();
  };

  async function pollToDeath(what: string) {
    await released.poll();
    if (!stop.signal.aborted) throw new Error(`${RELEASE} never got to ${what}:\n${logs.join('')}`);
  }

  const released = {
    play,
    async poll() {
      github.advance(settings.pollIntervalMs);
      await worker.poll();
      await worker.idle();
    },
    /** Polls, and dies as soon as it has saved an item that meets `condition`. */
    killWhen(condition: (item) => unknown) {
      isLastSave = condition;
      return pollToDeath(condition.toString());
    },
    /** Polls, and dies once the agent has begun to play, in a session that is already saved. */
    killInResumedRun() {
      const { play } = released;
      released.play = (run) => {
        const played = play(run);
        stop.abort();
        return played;
      };
      return pollToDeath('a run');
    },
    /** Polls, and dies at a request, whose answer it never gets. */
    killAt(route: string | RegExp, { afterEffect = true } = {}) {
      github.failOnce(route, { drop: true, afterEffect, after: () => stop.abort() });
      return pollToDeath(String(route));
    },
    /** As on SIGKILL: nothing more is saved or sent. */
    async kill() {
      stop.abort();
      await worker.stop();
      await isolation.close();
      await store.writing;
    },
  };
  return released;
}
