import which from 'which';
import { localShell } from '../../process/unconfined.js';

export const SYSTEM_PATH = '/usr/sbin:/usr/bin:/sbin:/bin';

/** Runs a system tool with the worker's own rights, and throws its complaint if it fails. */
export async function runOnHost(argv: string[], input?: string): Promise<void> {
  const ran = await localShell({ PATH: SYSTEM_PATH })({ argv, cwd: '/' }, { input });
  if (ran.exitCode !== 0) throw new Error(`${argv[0]} failed: ${ran.stderr.trim()}`);
}

/** For what only a trial can tell. */
export function succeeds(argv: string[]): Promise<boolean> {
  return runOnHost(argv).then(
    () => true,
    () => false,
  );
}

export async function findProgram(
  name: string,
  path: string,
  packageName: string,
): Promise<string> {
  const found = await which(name, { path, nothrow: true });
  if (found) return found;
  throw new Error(`${name} is not on PATH. Install it: sudo apt-get install ${packageName}`);
}

/** Unlike `fs.rm`, `rm` follows no link that is swapped in as it works, and copes with any depth. */
export async function removeTree(directory: string): Promise<void> {
  const remove = () => runOnHost(['rm', '-rf', '--', directory]);
  try {
    await remove();
  } catch {
    // Go, for one, leaves folders that their owner may not write to.
    await runOnHost(['chmod', '-R', 'u+rwX', directory]);
    await remove();
  }
}
