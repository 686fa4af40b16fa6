import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Command } from 'commander';
import { loadHostSettings, type HostSettings } from '../config/host.js';
import { wantsColor } from './display/color.js';
import { createLog } from './display/log.js';
import type { Logger } from 'pino';
import { adviceIfRefused } from '../github/connection.js';
import { connectGitHub, type GitHub } from '../github/github.js';
import { holdLock, type Lock } from '../state/lock.js';
import { Store } from '../state/store.js';
import { TASKS } from '../tasks/index.js';
import { schedule } from '../worker/scheduler.js';
import { Worker } from '../worker/worker.js';
import { openAgentHost, type AgentHost } from './agent-host.js';
import { gitEnvironment, githubOptions, secretsOf } from './github-access.js';
import { interruption } from './interruption.js';
import { sourcesOf } from './sources.js';

export async function run(command: Command): Promise<number> {
  const settings = loadHostSettings(sourcesOf(command));
  const { statePath, cloneDir, dryRun } = settings;
  const secrets = secretsOf(settings);
  const color = wantsColor(process.stdout, process.env);
  const log = createLog({ level: settings.logLevel, format: settings.logFormat, color, secrets });
  const stop = new AbortController();
  const signal = interruption(stop);

  let lostLock: Error | undefined;
  const onLost = (cause: Error) => {
    lostLock = new Error(`Stopped, because another worker may have taken over: ${cause.message}`);
    stop.abort();
  };
  const closers: (() => Promise<void>)[] = [];
  try {
    let lock: Lock | undefined;
    if (!dryRun) {
      lock = await holdLock(statePath, onLost);
      closers.push(lock.release);
      await mkdir(cloneDir, { recursive: true, mode: 0o711 });
      closers.push((await holdLock(join(cloneDir, 'folder'), onLost)).release);
    }
    const store = await Store.open(statePath, log, {
      readOnly: dryRun,
      assertHeld: lock?.assertHeld,
    });
    const host = dryRun ? NO_AGENT : await openAgentHost(settings, secrets);
    closers.push(host.close);
    const shared = { log, secrets, signal, now: Date.now };
    const github = connectGitHub(githubOptions(settings, shared));
    await checkCredentials(github, settings);
    await checkTrust(github, log);
    const worker = new Worker({
      ...shared,
      ...host,
      settings,
      tasks: TASKS,
      github,
      store,
      gitEnv: gitEnvironment(),
    });
    closers.push(() => (stop.abort(), worker.stop()));
    signal.addEventListener('abort', () => void worker.stop());

    if (!dryRun && host.executor.name === 'none') log.warn(UNISOLATED);
    log.info(
      { isolation: dryRun ? undefined : host.executor.name },
      `Looking for \`${settings.label}\``,
    );
    if (settings.once) {
      await worker.poll();
      await worker.idle();
      return worker.failures > 0 || lostLock ? 1 : 0;
    }
    const onPolled = async (dueAt: number) => {
      await lock?.reportHealth(dueAt, worker.fault).catch((error: unknown) => log.warn(error));
    };
    await schedule(worker, { ...settings, signal, onPolled });
    if (lostLock) throw lostLock;
    log.info('Stopping. The next start carries on from here');
    return 0;
  } finally {
    for (const close of closers.reverse()) await close();
  }
}

const UNISOLATED = "Isolation is off: the agent has the worker's own rights, and can read its keys";

function refuse(): never {
  throw new Error('A dry run starts no agent');
}

const NO_AGENT: AgentHost = {
  executor: {
    ...{ name: 'none', sharesPorts: false },
    ...{ start: refuse, discard: refuse, tidy: refuse, freeBytes: refuse, close: refuse },
  },
  agentIn: refuse,
  close: () => Promise.resolve(),
};

/** A misspelt App stops the start. Someone who has left GitHub, or an outage, does not. */
async function checkTrust(github: GitHub, log: Logger): Promise<void> {
  for (const { text, isApp } of await github.checkTrust().catch(() => [])) {
    if (isApp) throw new Error(text);
    log.warn(text);
  }
}

/** Wrong credentials stop the start. Any other trouble may pass, and is left to the polls. */
async function checkCredentials(github: GitHub, { auth }: HostSettings): Promise<void> {
  await github.self().catch((error: Error) => {
    const advice = adviceIfRefused(error, auth);
    if (advice) throw new Error(`GitHub refused the credentials: ${error.message}\n${advice}`);
  });
}
