import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { tempDirectory } from '../support/temp.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const SAFEGUARDS = [
  {
    name: 'looking for a comment before posting it again',
    file: 'src/publish/outbox.ts',
    code: 'snapshot.posted.some(({ key }) => key === comment.key)',
    broken: 'false',
    promise: 'nothing is posted twice',
  },
  {
    name: "noticing a stranger's edit",
    file: 'src/github/vouched-text.ts',
    code: 'Date.parse(editedAt) >= since',
    broken: 'false',
    promise: 'only trusted people steer it',
  },
  {
    name: 'screening commits for secrets',
    file: 'src/git/screen.ts',
    code: 'secrets.foundIn(window)',
    broken: 'false',
    promise: 'no secret is posted, logged or pushed',
  },
  {
    name: 'running the checks',
    file: 'src/jobs/check-job.ts',
    code: 'checkout.run(command',
    broken: "checkout.run('true'",
    promise: 'what it says has passed, passes in a fresh clone',
  },
  {
    name: 'reading the workflows before a push',
    file: 'src/worker/actions/push.ts',
    code: "verdict.kind === 'exposed'",
    broken: 'false',
    promise: 'its code meets no secret in CI',
  },
  {
    name: 'telling of a wait',
    file: 'src/core/decide.ts',
    code: 'work?.notice && !hasPosted',
    broken: 'false && !hasPosted',
    promise: 'nothing waits without saying so',
  },
];

/** Breaks each safeguard in a copy of the source. Returns whether the simulation caught them all. */
export function sabotage(): boolean {
  const results = SAFEGUARDS.map(({ name, file, code, broken, promise }) => {
    const copy = tempDirectory();
    for (const part of ['src', 'test', 'package.json']) {
      cpSync(join(ROOT, part), join(copy, part), { recursive: true });
    }
    symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
    const source = readFileSync(join(copy, file), 'utf8');
    if (!source.includes(code)) throw new Error(`${file} no longer contains: ${code}`);
    writeFileSync(join(copy, file), source.replace(code, broken));

    const args = [
      ...process.execArgv,
      'test/simulation/main.ts',
      '--count=300',
      `--bail=${promise}`,
    ];
    const { stdout } = spawnSync(process.execPath, args, { cwd: copy, encoding: 'utf8' });
    const caught = stdout.includes(promise);
    console.log(`Without ${name}: ${caught ? 'caught' : 'NOT CAUGHT'}\n${stdout}`);
    return caught;
  });
  return results.every(Boolean);
}
