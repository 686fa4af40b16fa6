import { appendFileSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseReference } from '../../../src/cli/logs/find.js';
import { runOompa, startOompa } from '../../support/oompa.js';
import { tempDirectory } from '../../support/temp.js';
import { until } from '../../support/until.js';
import { useStage } from '../../support/use-stage.js';

const line = (text, repository = 'acme/widgets') =>
  `${JSON.stringify({ repository, type: 'text', text })}\n`;

function homeWith(files) {
  const home = tempDirectory();
  const folder = join(home, 'oompa-work', 'logs');
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return { home, folder };
}

test("it replays a run by the issue's number or the pull request's, and still does after the merge", async () => {
  const stage = await useStage();
  const { issue, pull } = await stage.openPull();
  const home = dirname(stage.statePath);

  const byPull = await runOompa(['logs', `${pull.number}`], { home });
  pull.merge('maintainer');
  await stage.poll();
  const afterwards = await runOompa(['logs', `Widgets#${issue.number}`], { home });

  expect(stage.items()).toEqual([]);
  expect(byPull.stdout).toMatch(/^acme\/widgets#1 · implement · \d{4}-.* UTC\n[^]*Done \(/);
  expect(afterwards).toEqual(byPull);
});

test('a number that two repositories share is asked about, and an unknown one is an error', async () => {
  const { home } = homeWith({ '1-7.jsonl': line('one'), '2-7.jsonl': line('two', 'acme/gears') });
  const logs = (issue) => runOompa(['logs', issue], { home });

  expect(await logs('#7')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('acme/widgets#7 or acme/gears#7'),
  });
  expect(await logs('acme/gears#7')).toMatchObject({ code: 0, stdout: 'two\n' });
  expect(await logs('ears#7')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no transcript'),
  });
});

test('following shows each line once, through a torn line, a split character and a rotation', async () => {
  const third = Buffer.from(line('thré'));
  const { home, folder } = homeWith({
    '1-7.jsonl.old': `${line('one')}{"type":"te\n`,
    '1-7.jsonl': Buffer.concat([Buffer.from(line('two')), third.subarray(0, -4)]),
  });
  const path = join(folder, '1-7.jsonl');
  const oompa = startOompa(['logs', '7', '-f'], { home });
  try {
    await until(() => oompa.stdout.includes('two'));
    appendFileSync(path, third.subarray(-4));
    renameSync(path, `${path}.old`);
    appendFileSync(path, line('four\u001b[2J'));
    await until(() => oompa.stdout.includes('four'));
  } finally {
    await oompa.stop('SIGINT');
  }

  expect(await oompa.exited).toBe(0);
  expect(oompa.stdout).toBe('one\ntwo\nthré\nfour\n');
});

test('an issue can be named in each of the usual ways, and in no other', () => {
  const name = fc.stringMatching(/^[a-z][a-z\d.-]{0,9}$/);
  fc.assert(
    fc.property(name, name, fc.integer({ min: 1 }), (owner, repo, number) => {
      const repository = `${owner}/${repo}`;
      expect(parseReference(` #${number}`)).toEqual({ number });
      expect(parseReference(`${repo}#${number}`)).toEqual({ repository: repo, number });
      for (const end of [`issues/${number}#issuecomment-1`, `pull/${number}/files`]) {
        expect(parseReference(`https://github.com/${repository}/${end}`)).toEqual({
          repository,
          number,
        });
      }
      expect(() => parseReference(`${repository}${number}`)).toThrow('is not an issue');
    }),
    { seed: 1 },
  );
});
