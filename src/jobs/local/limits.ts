import { readFileSync } from 'node:fs';
import { OverLimit, type Executor } from '../executor.js';
import { cgroupGauge } from './cgroup-gauge.js';
import { delegatedCgroup, ownCgroup, type Limits } from './cgroups.js';
import type { AtEnd, Job } from './disk-executor.js';
import type { Gauge, Gauged, Resource } from './gauge.js';
import { orNothing } from './paths.js';
import { openProcessGauges } from './process-gauge.js';

const LOOK_EVERY_MS = 250;

/** One job under its item's limits. */
export interface LimitedJob {
  /** These go before the sandbox's own command line, and after it. */
  outside: string[];
  inside: string[];
  /** Rejects with `OverLimit`, whatever `step` comes to, once the job has been ended for that. */
  guard: <T>(step: Promise<T>, hasFailed?: (result: T) => boolean) => Promise<T>;
}

export interface JobLimits {
  by: NonNullable<Executor['limitedBy']>;
  enter(job: Job, gauged: Gauged, atEnd: AtEnd): LimitedJob;
}

interface Item {
  gauge: Gauge;
  jobs: Map<Gauged, { excess?: Resource }>;
  look(): Promise<void>;
  timer: NodeJS.Timeout;
}

/** Ends a job that takes more than its item may have: by cgroups, or else by watching /proc. */
export async function openLimits(limits: Limits, isConfined: boolean): Promise<JobLimits> {
  const read = (name: string) =>
    orNothing(() => [readFileSync(`/proc/self/${name}`, 'utf8')]).join();
  const parent = await delegatedCgroup(ownCgroup(read('cgroup'), read('mountinfo')), limits);
  const newGauge = parent
    ? () => cgroupGauge(parent, limits)
    : await openProcessGauges(limits, isConfined);
  const items = new Map<string, Item>();

  function newItem(): Item {
    const gauge = newGauge();
    const jobs: Item['jobs'] = new Map();
    const endExcess = async () => {
      for (const { job, resource, kill } of await gauge.excesses()) {
        const state = jobs.get(job);
        if (state) state.excess ??= resource;
        await kill();
      }
    };
    let looking: Promise<void> | undefined;
    // A look that fails, as when a process goes meanwhile, is made up for by the next.
    const look = () =>
      (looking ??= endExcess()
        .catch(() => {})
        .finally(() => (looking = undefined)));
    return { gauge, jobs, look, timer: setInterval(() => void look(), LOOK_EVERY_MS).unref() };
  }

  return {
    by: parent ? 'cgroups' : 'watching',
    enter(job, gauged, atEnd) {
      const key = job.item ?? job.workspace ?? job.folder;
      const item = items.get(key) ?? newItem();
      const state: { excess?: Resource } = {};
      items.set(key, item);
      item.jobs.set(gauged, state);
      atEnd(async () => {
        await item.gauge.remove(gauged);
        item.jobs.delete(gauged);
        if (item.jobs.size > 0) return;
        items.delete(key);
        clearInterval(item.timer);
        await item.gauge.close();
      });
      const { doors, inside } = item.gauge.add(gauged);
      const refuseExcess = async (look: boolean) => {
        if (look) await item.look();
        if (state.excess) throw new OverLimit(reasonFor(state.excess, limits));
      };
      return {
        outside: ['/bin/sh', '-c', ENTER, 'sh', ...doors, '--'],
        inside,
        async guard(step, hasFailed) {
          const result = await step.catch(async (error: unknown) => {
            await refuseExcess(true);
            throw error;
          });
          await refuseExcess(!!parent || !!hasFailed?.(result));
          return result;
        },
      };
    },
  };
}

/** Joins the cgroups. If the whole host runs out of memory, the kernel is to pick a job, not the worker. */
const ENTER = `while [ "$1" != -- ]; do echo 0 > "$1" || exit; shift; done; shift
{ echo 1000 > /proc/self/oom_score_adj; } 2>/dev/null; exec "$@"`;

function reasonFor(resource: Resource, { memoryBytes, processes }: Limits): string {
  const limit =
    resource === 'memory'
      ? `${Math.round(memoryBytes / 2 ** 20)} MiB of memory, counting files in /tmp (--job-memory)`
      : `${processes} processes and threads (--job-processes)`;
  return `The job was ended, because it went over the limit of ${limit}.`;
}
