import { expect, test } from '@jest/globals';
import { run } from '../../src/sandbox/run.js';
import { unconfined } from '../../src/sandbox/unconfined.js';
import { tempDirectory } from '../support/temp.js';

test('a failing command resolves with its exit code and output', async () => {
  const argv = ['sh', '-c', 'echo out; echo err >&2; exit 3'];
  const ran = await run(unconfined({ PATH: process.env.PATH }), { argv, cwd: tempDirectory() });
  expect(ran).toEqual({ exitCode: 3, stdout: 'out\n', stderr: 'err\n', timedOut: false });
});
