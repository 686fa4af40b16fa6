// The nearest to cgroups that a host without them has: adding up /proc, a few times a second.
import { readFileSync } from 'node:fs';
import { killAll } from '../../process/processes.js';
import type { Limits } from './cgroups.js';
import { largest, type Gauge, type Gauged, type Resource } from './gauge.js';
import { findProgram, succeeds, SYSTEM_PATH } from './host.js';
import { namesIn, orNothing } from './paths.js';

/** The kernel's own stop to a fork bomb is this far past the limit, so that a look comes first. */
const SPARE_PROCESSES = 2048;

type Process = ReturnType<typeof allProcesses>[number];

/** Gives a function that makes one item's gauge. */
export async function openProcessGauges(limits: Limits, isConfined: boolean): Promise<() => Gauge> {
  const prlimit = await findProgram('prlimit', SYSTEM_PATH, 'util-linux').catch(() => 'prlimit');
  const backstop = [prlimit, `--nproc=${limits.processes + SPARE_PROCESSES}`];
  // Outside a sandbox, it would count all of the user's processes.
  const inside = isConfined && (await succeeds([...backstop, 'true'])) ? backstop : [];
  return () => {
    const jobs = new Set<Gauged>();
    return {
      add: (job) => (jobs.add(job), { doors: [], inside }),
      excesses: () => excessesOf(jobs, limits),
      remove: (job) => Promise.resolve(void jobs.delete(job)),
      close: () => Promise.resolve(),
    };
  };
}

async function excessesOf(jobs: Set<Gauged>, limits: Limits): ReturnType<Gauge['excesses']> {
  const used = await Promise.all(
    [...processesOf(jobs)].map(async ([job, processes]) => {
      const runner = processes.find(({ name }) => name === 'oompa-runner');
      const files = (runner && (await job.temporaryBytes?.(runner.pid))) ?? 0;
      return { job, processes, files };
    }),
  );
  const over = (resource: Resource, limit: number, sizeOf: (process: Process) => number) => {
    const sizes = used.map(({ job, processes, files }) => ({
      job,
      size: sum(processes.map(sizeOf)) + (resource === 'memory' ? files : 0),
    }));
    const job =
      sum(sizes.map(({ size }) => size)) > limit && largest(sizes, ({ size }) => size)?.job;
    return job ? { job, resource, kill: () => kill(job, jobs) } : undefined;
  };
  // The quick figure counts a page that forks share once for each, so the slow one has to agree.
  const excess =
    over('processes', limits.processes, ({ threads }) => threads) ??
    (over('memory', limits.memoryBytes, ({ bytes }) => bytes) &&
      over('memory', limits.memoryBytes, shareOf));
  return excess ? [excess] : [];
}

/** Stopping them first keeps a parent's death from hiding its children. */
async function kill(job: Gauged, jobs: Set<Gauged>): Promise<void> {
  const find = () => (processesOf(jobs).get(job) ?? []).map(({ pid }) => pid);
  await killAll(find, 'SIGSTOP');
  await killAll(find);
}

/** A job has its descendants, and of its uid those that have lost their parents. None counts twice. */
function processesOf(jobs: Set<Gauged>): Map<Gauged, Process[]> {
  const all = allProcesses();
  const children = new Map<number, Process[]>();
  for (const { pid } of all) children.set(pid, []);
  for (const each of all) children.get(each.parent)?.push(each);
  const found = new Map<Gauged, Process[]>();
  for (const job of jobs) {
    const family = all.filter(({ pid, parent }) => pid === job.pid && parent === process.pid);
    for (const { pid } of family) family.push(...(children.get(pid) ?? []));
    found.set(job, family);
  }
  const placed = new Set([...found.values()].flat());
  for (const stray of all.filter((each) => !placed.has(each))) {
    [...found].find(([{ uid }]) => uid === stray.uid)?.[1].push(stray);
  }
  return found;
}

function allProcesses() {
  return namesIn('/proc').flatMap((name) => {
    const status = /^\d+$/.test(name) && read(name, 'status');
    if (!status) return [];
    const field = (name: string) => numberIn(status, name);
    return {
      ...{ pid: Number(name), parent: field('PPid'), uid: field('Uid'), threads: field('Threads') },
      name: /^Name:\t(.*)/.exec(status)?.[1],
      bytes: (field('RssAnon') + field('RssShmem') + field('VmSwap')) * 1024,
    };
  });
}

/** Root in Docker may not read this of another uid, and keeps the quick figure. */
function shareOf({ pid, bytes }: Process): number {
  const rollup = read(pid, 'smaps_rollup');
  if (!rollup.includes('Pss_Anon')) return bytes;
  return sum(['Pss_Anon', 'Pss_Shmem', 'SwapPss'].map((name) => numberIn(rollup, name))) * 1024;
}

const read = (pid: number | string, file: string) =>
  orNothing(() => [readFileSync(`/proc/${pid}/${file}`, 'latin1')]).join();

function numberIn(text: string, name: string): number {
  const at = text.indexOf(`\n${name}:`);
  return at < 0 ? 0 : parseInt(text.slice(at + name.length + 2));
}

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);
