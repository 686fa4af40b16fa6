import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { memory, processes } from '../../src/config/values.js';
import { cgroupGauge } from '../../src/jobs/local/cgroup-gauge.js';
import { ownCgroup } from '../../src/jobs/local/cgroups.js';
import { tempDirectory } from '../support/temp.js';
import { writeFile } from './host.js';

test.each([
  ['512M', 2 ** 29],
  ['512 MiB', 2 ** 29],
  ['1.5g', 1.5 * 2 ** 30],
  ['8GB', 2 ** 33],
  ['8Gi', 2 ** 33],
])('--job-memory %s is %d bytes', (text, bytes) => expect(memory(text)).toBe(bytes));

test.each(['8', '8589934592', '0G', '8M', '-1G', '50%', '1e3M', 'G'])(
  '--job-memory %s is refused',
  (text) => expect(() => memory(text)).toThrow('such as 512M or 8G'),
);

test.each(['0', '5', '1.5', '99999999'])('--job-processes %s is refused', (text) =>
  expect(() => processes(text)).toThrow(text),
);

const V2 = '30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate';
const v1 = (root: string) =>
  ['memory', 'pids']
    .map((name) => `31 24 0:27 ${root} /cg/${name} rw - cgroup cgroup rw,${name}`)
    .join('\n');

test.each(
  [
    ['version 2', '0::/system.slice/o.service', V2, '/sys/fs/cgroup/system.slice/o.service'],
    [
      'a mix of versions',
      '8:pids:/a\n4:memory:/b\n0::/c',
      `${V2}\n${v1('/')}`,
      '/cg/memory/b',
      '/cg/pids/a',
    ],
    [
      'a container',
      '8:pids:/docker/1\n4:memory:/docker/1',
      v1('/docker/1'),
      '/cg/memory',
      '/cg/pids',
    ],
    ['no mount', '0::/a', '', undefined],
    ['no cgroups', '', V2, undefined],
  ].map(([what, groups, mounts, memory, pids = memory]) => [
    what,
    groups,
    mounts,
    memory && { memory, pids },
  ]),
)("the worker's own cgroup is found with %s", (_, groups, mounts, found) =>
  expect(ownCgroup(groups, mounts)).toEqual(found),
);

test("in version 2, a kill counts against its job, and the item's refused fork against its largest", async () => {
  const root = tempDirectory();
  const gauge = cgroupGauge({ memory: root, pids: root }, { memoryBytes: 1000, processes: 50 });
  const item = join(root, readdirSync(root)[0]);
  const jobs = [{ uid: 1 }, { uid: 2 }, { uid: 3 }];
  const [small, large, killed] = jobs.map((job) => join(gauge.add(job).doors[0], '..'));
  const written = ['memory.max', 'pids.max', 'cgroup.subtree_control'].map((file) =>
    readFileSync(join(item, file), 'utf8'),
  );
  expect(written).toEqual(['1000', '50', '+memory +pids']);
  expect(await gauge.excesses()).toEqual([]);

  writeFile(join(small, 'pids.peak'), '9\n');
  writeFile(join(large, 'pids.peak'), '40\n');
  writeFile(join(item, 'pids.events'), 'max 3\n');
  writeFile(join(killed, 'memory.events'), 'max 7\noom 1\noom_kill 1\noom_group_kill 0\n');

  expect(await gauge.excesses()).toMatchObject([
    { job: { uid: 2 }, resource: 'processes' },
    { job: { uid: 3 }, resource: 'memory' },
  ]);
});
