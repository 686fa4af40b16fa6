import { expect, test } from '@jest/globals';
import { openJob, playApart, withExecutor } from '../../sandbox/host.js';
import { needing } from '../../support/isolation.js';
import { bash, turns } from '../../support/model.js';
import { DONE, writing } from '../../support/rehearsal.js';
import { useRehearsal } from '../e2e/use-rehearsal.js';

const limits = { memoryBytes: 200 * 2 ** 20, processes: 100 };
// Each takes only so much, so that a limit which fails does the host no harm.
const holding = (mb: number) =>
  `node -e 'kept = Buffer.alloc(${mb}e6, 1); fs.writeFileSync("held", ""); setInterval(() => {}, 1e3)'`;
const filling = (folder: string) => `head -c 300M /dev/zero > ${folder}/oompa-large; sleep 999`;
const FORKING = 'for n in $(seq 150); do sleep 999 & done; wait';
const MEMORY = expect.stringMatching(/ended.*200 MiB of memory.*--job-memory/);
const PROCESSES = expect.stringMatching(/ended.*100 processes.*--job-processes/);

for (const mode of ['bubblewrap', 'user'] as const) {
  for (const hideCgroups of [false, true]) {
    const host = hideCgroups ? 'with no cgroups' : "with the host's cgroups, if any";
    needing(
      test,
      mode,
      'namespaces',
    )(`in ${mode} mode ${host}, only the greedy job is ended`, async () => {
      const scripts = {
        memory: holding(300),
        processes: FORKING,
        tmp: filling('/tmp'),
        shm: filling('/dev/shm'),
        modest: 'echo done',
      };
      const alone = (ending) => ({ ending, sameItem: true, otherItem: true });
      // Files belong to no process, so the kernel may pick its victim from the item's other job.
      const byFiles = (ending) => ({
        ...alone(ending),
        sameItem: hideCgroups || expect.any(Boolean),
      });
      expect(await playApart('limits', { mode, hideCgroups, limits, scripts })).toEqual({
        ...{ memory: alone(MEMORY), processes: alone(PROCESSES) },
        ...{ tmp: byFiles(MEMORY), shm: byFiles(MEMORY), modest: byFiles('done\n') },
        by: hideCgroups ? 'watching' : expect.any(String),
      });
    });
  }
}

needing(
  test,
  'user',
  'namespaces',
)('in a container, the shared temporary folders and strays count too', async () => {
  const scripts = [filling('/var/tmp'), `(${holding(300)} &); sleep 999`, 'ls /var/tmp'];
  const { printed } = await playApart('container', { scripts, options: { limits } });
  expect(printed).toEqual([MEMORY, MEMORY, '']);
});

needing(test, 'bubblewrap')("an item's jobs share its limit, and other items have their own", () =>
  withExecutor(
    'bubblewrap',
    { limits: { ...limits, memoryBytes: 400 * 2 ** 20 } },
    async (executor) => {
      const hold = async (item: string, mb: number) => {
        const job = await openJob(executor, { item });
        const ending = job.sh(holding(mb)).catch(({ message }) => message);
        await job.sh('until [ -e held ]; do sleep 0.05; done').catch(() => {});
        return { job, ending };
      };
      const [first, other] = [await hold('a', 270), await hold('b', 270)];
      await hold('a', 150);
      expect(await first.ending).toContain('400 MiB of memory');
      expect((await other.job.sh('echo alive')).stdout).toBe('alive\n');
    },
  ),
);

needing(test, 'bubblewrap')(
  'a run that is over a limit is told why, and a check that always is has failed',
  async () => {
    const many = 'for n in $(seq 400); do sleep 999 & done; wait';
    const { repo, ...oompa } = await useRehearsal({
      files: {
        'a.txt': 'one\n',
        '.github/oompa.yml': `verify: 'if grep -q two a.txt; then ${many}; fi'`,
      },
      script: (request) =>
        (request.conversation.includes('--job-processes')
          ? turns(writing('two'), DONE)
          : turns(bash(many)))(request),
    });
    oompa.start('--isolation', 'bubblewrap', '--job-processes', '200', '--poll-interval', '1s');
    oompa.labelledIssue();

    const pull = await oompa.until(() => repo.pulls[0]);

    expect(pull.draft).toBe(true);
    expect(pull.body).toContain('over the limit of 200 processes');
  },
);
