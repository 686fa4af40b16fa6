import { closeSync, constants, openSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { removeTree, runOnHost } from './host.js';

/**
 * A folder for one executor's lifetime. `oompa doctor` may run beside a worker, even in another
 * container, so a process id cannot tell whose folder is a leftover. A named pipe can: the kernel
 * knows whether anyone still holds it open.
 */
export async function openScratch(parent: string) {
  await mkdir(parent, { recursive: true });
  await chmod(parent, 0o711);
  for (const name of await readdir(parent)) {
    if (!isHeld(join(parent, name, 'held'))) await removeTree(join(parent, name));
  }
  const path = await mkdtemp(join(parent, `${process.pid}-`));
  await chmod(path, 0o711);
  await runOnHost(['mkfifo', '-m', '600', join(path, 'held')]);
  const held = openSync(join(path, 'held'), constants.O_RDONLY | constants.O_NONBLOCK);
  return { path, close: () => removeTree(path).finally(() => closeSync(held)) };
}

function isHeld(pipe: string): boolean {
  try {
    closeSync(openSync(pipe, constants.O_WRONLY | constants.O_NONBLOCK));
    return true;
  } catch {
    return false;
  }
}
