import { spawnSync } from 'node:child_process';
import { chmodSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A new folder that any user may enter. It is removed when the process or the jest run ends. */
export function tempDirectory(): string {
  const directory = realpathSync(mkdtempSync(join(tempRoot(), 't')));
  chmodSync(directory, 0o755);
  return directory;
}

/** Jest gives a test no real `exit` event, so its main process calls this and the tests inherit. */
export default function tempRoot(): string {
  if (process.env.OOMPA_TEST_TEMP) return process.env.OOMPA_TEST_TEMP;
  const root = mkdtempSync(join(tmpdir(), 'oompa-'));
  chmodSync(root, 0o755);
  process.once('exit', () => {
    spawnSync('chmod', ['-R', 'u+rwX', root]);
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  });
  return (process.env.OOMPA_TEST_TEMP = root);
}
