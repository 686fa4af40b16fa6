import { existsSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, readdir } from 'node:fs/promises';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { openBubblewrap } from './bubblewrap.js';
import { removeTree } from './host.js';
import { jobEnvironment, makeJobFolders } from './job-folders.js';
import type { Confinement, Isolation, IsolationOptions, JobSandbox } from './sandbox.js';
import { openSecondUser } from './second-user.js';
import { selfTest } from './self-test.js';
import { unconfined } from '../../process/unconfined.js';

export type { IsolationOptions };

const CONFINEMENTS = { bubblewrap: openBubblewrap, user: openSecondUser };

const NO_CONFINEMENT: Confinement = {
  open(job) {
    makeJobFolders(job);
    return Promise.resolve({ ...unconfined({}), close: () => Promise.resolve() });
  },
  close: () => Promise.resolve(),
};

/** Opens the first allowed mode that passes its self-test, or says what each of them lacks. */
export async function openIsolation(given: IsolationOptions): Promise<Isolation> {
  const options = normalise(given);
  const logs = join(options.directory, 'logs');
  await mkdir(options.directory, { recursive: true, mode: 0o711 });
  await mkdir(logs, { recursive: true });
  await chmod(logs, 0o700);
  if (options.mode === 'none') return isolate('none', NO_CONFINEMENT, options);

  const refusals = [];
  if (process.platform !== 'linux') refusals.push('It needs Linux: run the worker in Docker.');
  else {
    options.secrets.push(logs);
    const modes = options.mode === 'auto' ? (['bubblewrap', 'user'] as const) : [options.mode];
    for (const mode of modes) {
      try {
        return await openTested(mode, options);
      } catch (error) {
        refusals.push(`--isolation ${mode}: ${(error as Error).message}`);
      }
    }
  }
  const lastResort =
    "--isolation none runs it with the worker's own rights, able to read its keys.";
  throw new Error(['Cannot isolate the agent.', ...refusals, lastResort].join('\n\n'));
}

function normalise(options: IsolationOptions): IsolationOptions {
  const absolute = (paths: string[]) => paths.map((path) => resolve(path));
  const missing = options.readOnly.find((path) => !existsSync(path));
  if (missing !== undefined) {
    throw new Error(`${missing} does not exist. Correct --sandbox-path or --claude-bin.`);
  }
  return {
    ...options,
    directory: resolve(options.directory),
    // A relative entry would run programs out of the repository.
    path: options.path.split(delimiter).filter(isAbsolute).join(delimiter),
    readOnly: absolute(options.readOnly),
    secrets: absolute(options.secrets),
  };
}

async function openTested(
  mode: keyof typeof CONFINEMENTS,
  options: IsolationOptions,
): Promise<Isolation> {
  const scratch = await makeScratch(join(options.directory, 'sandbox'));
  let isolation: Isolation | undefined;
  const close = async () => {
    await isolation?.close();
    await removeTree(scratch);
  };
  try {
    isolation = isolate(mode, await CONFINEMENTS[mode](options, scratch), options);
    await selfTest(isolation, options, scratch);
    return { ...isolation, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Named by process id, so that what a killed worker left can be told from a live one's. */
async function makeScratch(parent: string): Promise<string> {
  await mkdir(parent, { recursive: true });
  await chmod(parent, 0o711);
  for (const name of await readdir(parent)) {
    const pid = parseInt(name);
    if (pid === process.pid || !existsSync(`/proc/${pid}`)) await removeTree(join(parent, name));
  }
  const scratch = await mkdtemp(join(parent, `${process.pid}-`));
  await chmod(scratch, 0o711);
  return scratch;
}

/** Adds what all modes share: an environment built from nothing, and the ending of commands. */
function isolate(
  mode: Isolation['mode'],
  confinement: Confinement,
  options: IsolationOptions,
): Isolation {
  const sandboxes = new Set<JobSandbox>();
  return {
    mode,
    async open(job) {
      const confined = await confinement.open(job);
      const env = { PATH: options.path, LANG: 'C.UTF-8', ...jobEnvironment(job), ...options.env };
      const running = new Set<() => Promise<unknown>>();
      const sandbox: JobSandbox = {
        running,
        confine: (command) => confined.confine({ ...command, env: { ...env, ...command.env } }),
        async close() {
          await Promise.all([...running].map((end) => end()));
          if (sandboxes.delete(sandbox)) await confined.close();
        },
      };
      sandboxes.add(sandbox);
      return sandbox;
    },
    remove: removeTree,
    async close() {
      await Promise.all([...sandboxes].map((sandbox) => sandbox.close()));
      await confinement.close();
    },
  };
}
