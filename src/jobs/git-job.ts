// Merging and rebasing need files on disk, and the worker checks out nothing with its own rights.
// These jobs run no setup and no agent, so what they give back is git's work alone.
import { entriesOf, GitError } from '../git/git.js';
import type { Merge } from '../git/merge.js';
import { Checkout } from './checkout.js';
import { withRunner, type Job } from './job.js';

const MERGE = ['merge', '--quiet', '--no-commit', '--no-ff'];

/** Merges `other` into the job's commit. Undefined if the two have no history in common. */
export function mergeJob(job: Job, other: string): Promise<Merge | undefined> {
  return inCheckout(job, async (checkout) => {
    const { git } = checkout;
    const { exitCode, stderr } = await git.attempt([...MERGE, other]);
    const unmerged = ['diff', '-z', '--name-only', '--diff-filter=U'];
    const conflicts = exitCode === 0 ? [] : entriesOf(await git(unmerged));
    if (exitCode !== 0 && conflicts.length === 0) {
      if (stderr.includes('unrelated histories')) return undefined;
      throw new GitError(MERGE, stderr);
    }
    if (conflicts.length > 0) {
      await git(['reset', '--quiet', '--hard']);
      await git.attempt([...MERGE, '--strategy-option=ours', other]);
      await git(['add', '--all']);
    }
    await git(['commit', '--quiet', '--allow-empty', '--message', 'Merge']);
    return { conflicts, ours: await handOverHead(checkout) };
  });
}

/** Moves the commits after `base` on top of `onto`. Undefined if they do not fit there. */
export function rebaseJob(job: Job, base: string, onto: string): Promise<string | undefined> {
  return inCheckout(job, async (checkout) => {
    const { exitCode } = await checkout.git.attempt(['rebase', '--quiet', '--onto', onto, base]);
    return exitCode === 0 ? handOverHead(checkout) : undefined;
  });
}

function inCheckout<T>(job: Job, work: (checkout: Checkout) => Promise<T>): Promise<T> {
  return withRunner(job, {}, async (runner) => {
    const checkout = new Checkout(job, runner);
    await checkout.create();
    await checkout.keepLineEndings();
    return work(checkout);
  });
}

async function handOverHead(checkout: Checkout): Promise<string> {
  const head = await checkout.git(['rev-parse', 'HEAD']);
  await checkout.handOver(head);
  return head;
}
