import { existsSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { inJob, openJob, playApart, withExecutor } from '../../sandbox/host.js';
import { needing } from '../../support/isolation.js';

const NAMED = 'whoami >/dev/null && id -gn >/dev/null && echo named';
const NAME = `oompa-fixed-${process.pid}`;
const writing = (word: string, folders: string) =>
  `for folder in ${folders}; do echo ${word} >> $folder/${NAME}; cat $folder/${NAME}; done`;

for (const mode of ['bubblewrap', 'user'] as const) {
  needing(
    test,
    mode,
    'namespaces',
  )(`in ${mode} mode, jobs have names, and temporary folders of their own`, () =>
    withExecutor(mode, {}, async (executor) => {
      const everywhere = '/tmp /var/tmp /dev/shm $TMPDIR';
      const first = await openJob(executor, { workspace: '1-1' });
      await first.sh(writing('one', everywhere));

      const second = await inJob(
        executor,
        { workspace: '1-2' },
        `${NAMED}; ${writing('two', everywhere)}`,
      );

      expect(second).toBe(`named\n${'two\n'.repeat(4)}`);
      expect(existsSync(`/tmp/${NAME}`)).toBe(false);
    }),
  );
}

needing(
  test,
  'user',
  'namespaces',
)("in a container, a job has a name, and leaves nothing in the next one's way", async () => {
  const scripts = ['one', 'two'].map((word) => `${NAMED}; ${writing(word, '/var/tmp /dev/shm')}`);
  expect(await playApart('container', { scripts })).toEqual({
    printed: ['named\none\none\n', 'named\ntwo\ntwo\n'],
    passwdIsRestored: true,
  });
});

needing(test, 'bubblewrap')(
  "a job with its own network finds the machine's name on its loopback",
  () =>
    withExecutor('bubblewrap', { network: 'public' }, async (executor) => {
      expect(
        await inJob(executor, {}, 'getent ahostsv4 $(uname -n) || getent hosts $(uname -n)'),
      ).toMatch(/^127\.0\.0\.1 /);
    }),
);
