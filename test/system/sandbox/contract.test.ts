import { join } from 'node:path';
import { describe } from '@jest/globals';
import { openLocalExecutor } from '../../../src/jobs/local/executor.js';
import { executorContract } from '../../jobs/contract.js';
import { PATH, workerOptions, writeFile } from '../../sandbox/host.js';
import { needing } from '../../support/isolation.js';
import { tempDirectory } from '../../support/temp.js';

for (const mode of ['bubblewrap', 'user', 'none'] as const) {
  needing(describe, mode)(`in ${mode} mode`, () => {
    executorContract((directory) => openLocalExecutor(workerOptions(mode, { directory })));
  });
}

needing(describe, 'bubblewrap')('with a bubblewrap that has no overlays', () => {
  const older = tempDirectory();
  const script = `case "$*" in *--overlay-src*) exit 1; esac; PATH='${PATH}' exec bwrap "$@"`;
  writeFile(join(older, 'bwrap'), `#!/bin/sh\n${script}\n`, 0o755);
  const path = `${older}:${PATH}`;
  executorContract((directory) =>
    openLocalExecutor(workerOptions('bubblewrap', { directory, path })),
  );
});
