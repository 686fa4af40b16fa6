// Runs each script in a job of its own, beside another job of the same item and one of another item.
import { execFileSync } from 'node:child_process';
import { networkInterfaces } from 'node:os';
import { inJob, openJob, withExecutor } from '../../../sandbox/host.js';

if (Object.keys(networkInterfaces()).length > 0) throw new Error('Run this in a new namespace.');
const { mode, hideCgroups, limits, scripts } = JSON.parse(process.argv[2]);
if (hideCgroups) execFileSync('mount', ['-n', '-t', 'tmpfs', '-o', 'ro', 'none', '/sys/fs/cgroup']);

const seen = await withExecutor(mode, { limits }, async (executor) => {
  const beside = [await openJob(executor, { item: 'a' }), await openJob(executor, { item: 'b' })];
  const seen = {};
  for (const [name, script] of Object.entries<string>(scripts)) {
    const ending = await inJob(executor, { item: 'a' }, script).catch(({ message }) => message);
    const alive = beside.map(({ sh }) =>
      sh('true').then(
        () => true,
        () => false,
      ),
    );
    const [sameItem, otherItem] = await Promise.all(alive);
    seen[name] = { ending, sameItem, otherItem };
  }
  return { ...seen, by: executor.limitedBy };
});
console.log(JSON.stringify(seen));
