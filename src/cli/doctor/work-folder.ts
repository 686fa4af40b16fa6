import { chmod, mkdir, mkdtemp, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { removeTree } from '../../jobs/local/host.js';

/**
 * A folder for the doctor, inside the worker's so that it meets the same obstacles. Uids, the
 * firewall's table and sockets all go by the folder, so none is shared with a running worker.
 */
export async function borrowFolder(cloneDir: string) {
  const made = await mkdir(cloneDir, { recursive: true, mode: 0o711 });
  const path = await mkdtemp(join(cloneDir, 'doctor-'));
  await chmod(path, 0o711);
  return {
    path,
    async remove() {
      await removeTree(path);
      // After `sudo oompa doctor` it would be root's. It stays if a worker has moved in since.
      if (made) await rmdir(cloneDir).catch(() => {});
    },
  };
}
