import { existsSync } from 'node:fs';
import { chmod, mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { installCa } from '../company-ca.js';
import type { Executor } from '../executor.js';
import { openBubblewrap } from './bubblewrap.js';
import { confinedExecutor } from './confined-executor.js';
import type { Confinement, LocalOptions } from './confinement.js';
import { openLimits } from './limits.js';
import { installRunner } from './runner-process.js';
import { openScratch } from './scratch.js';
import { openSecondUser } from './second-user.js';
import { selfTest } from './self-test.js';
import { findToolchain } from './toolchain.js';

export type { LocalOptions };

const NO_CONFINEMENT: Confinement = {
  sharesPorts: true,
  enclose: (_job, cache) => ({ prefix: [], cache: cache.folder }),
};

const CONFINEMENTS = {
  bubblewrap: openBubblewrap,
  user: openSecondUser,
  none: () => Promise.resolve(NO_CONFINEMENT),
};

/** Opens the first allowed mode that passes its self-test, or says what each of them lacks. */
export async function openLocalExecutor(given: LocalOptions): Promise<Executor> {
  const options = normalise(given);
  const logs = join(options.directory, 'logs');
  await mkdir(options.directory, { recursive: true, mode: 0o711 });
  await mkdir(logs, { recursive: true });
  await chmod(logs, 0o700);
  if (options.mode === 'none') return openMode('none', options);

  const refusals = [];
  if (process.platform !== 'linux') refusals.push('It needs Linux: run the worker in Docker.');
  else {
    options.secrets.push(logs);
    const modes = options.mode === 'auto' ? (['bubblewrap', 'user'] as const) : [options.mode];
    for (const mode of modes) {
      try {
        return await openMode(mode, options);
      } catch (error) {
        refusals.push(`--isolation ${mode}: ${(error as Error).message}`);
      }
    }
  }
  const lastResort =
    "--isolation none runs it with the worker's own rights, able to read its keys.";
  throw new Error(['Cannot isolate the agent.', ...refusals, lastResort].join('\n\n'));
}

function normalise(options: LocalOptions): LocalOptions {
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

async function openMode(mode: keyof typeof CONFINEMENTS, options: LocalOptions): Promise<Executor> {
  const scratch = await openScratch(join(options.directory, 'sandbox'));
  let confinement: Confinement | undefined;
  let executor: Executor | undefined;
  let closed: Promise<void> | undefined;
  const close = async () => {
    await executor?.close();
    await confinement?.close?.();
    await scratch.close();
  };
  try {
    const runnerFolder = join(scratch.path, 'runner');
    const runner = await installRunner(runnerFolder);
    const ca = options.outbound?.ca;
    const trust = ca ? installCa(runnerFolder, ca) : undefined;
    const readOnly = [...options.readOnly, runnerFolder];
    const host = { path: options.path, home: homedir(), env: options.hostEnv ?? {} };
    const hidden = [options.directory, ...options.secrets];
    const toolchain = findToolchain(host, [process.execPath], hidden);
    confinement = await CONFINEMENTS[mode]({ ...options, readOnly }, scratch.path, toolchain);
    const env = { ...toolchain.env, ...options.env };
    const limits =
      process.platform === 'linux' ? await openLimits(options.limits, mode !== 'none') : undefined;
    const parts = { name: mode, confinement, limits, runner, trust, scratch: scratch.path };
    executor = confinedExecutor(parts, { ...options, env });
    if (mode !== 'none') await selfTest(executor, options, scratch.path);
    return {
      ...executor,
      mounts: confinement.mounts,
      limitedBy: limits?.by,
      close: () => (closed ??= close()),
    };
  } catch (error) {
    await close();
    throw error;
  }
}
