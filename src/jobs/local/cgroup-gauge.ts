import {
  countsOf,
  doorsOf,
  killCgroup,
  makeChild,
  makeItemCgroup,
  removeCgroup,
  type Cgroup,
  type Limits,
} from './cgroups.js';
import { largest, type Gauge, type Gauged, type Resource } from './gauge.js';

/** The kernel holds the limits. It kills one process or refuses one fork, and this finds whose. */
export function cgroupGauge(parent: Cgroup, limits: Limits): Gauge {
  const item = makeItemCgroup(parent, limits);
  const jobs = new Map<Gauged, Cgroup>();
  let refusedBefore = 0;
  return {
    add(job) {
      const cgroup = makeChild(item, 'job');
      jobs.set(job, cgroup);
      return { doors: doorsOf(cgroup), inside: [] };
    },
    excesses() {
      const all = [...jobs].map(([job, cgroup]) => ({ job, cgroup, ...countsOf(cgroup) }));
      const forking = all.filter(({ refusedForks }) => refusedForks > 0);
      // Since Linux 6.11, version 2 counts a refused fork where the limit is, and not where it was.
      const { refusedForks } = countsOf(item);
      const isUnplaced = refusedForks > refusedBefore && forking.length === 0;
      refusedBefore = refusedForks;
      const greediest = isUnplaced && largest(all, ({ mostProcesses }) => mostProcesses);
      return Promise.resolve(
        all.flatMap((each) => {
          const resource: Resource = each.memoryKills > 0 ? 'memory' : 'processes';
          const isOver = each.memoryKills > 0 || forking.includes(each) || each === greediest;
          return isOver ? { job: each.job, resource, kill: () => killCgroup(each.cgroup) } : [];
        }),
      );
    },
    async remove(job) {
      const cgroup = jobs.get(job);
      jobs.delete(job);
      if (!cgroup) return;
      await killCgroup(cgroup);
      await removeCgroup(cgroup);
    },
    close: () => removeCgroup(item),
  };
}
