import { isAncestor, type Git } from '../../git/git.js';
import { tidyMessage, withTrailers } from '../../text/commit-message.js';
import { lookUp } from './clone.js';
import { localTip } from './footing.js';
import { adoptedBranch } from '../../core/note.js';
import type { Plan } from './plan.js';
import { commitMark, postMark, record, trailerFor } from './record.js';
import { parentFlags, type Handed } from './replay.js';

const ASSISTED_BY = 'Assisted-by: Oompa (Claude Code)';

export interface Adopter {
  /** `Name <address>`. */
  identity: string;
  signs: boolean;
}

export interface Adopted {
  tip?: string;
  /** The branch that keeps what the adopted branch held before, if that was replaced. */
  keptAs?: string;
  /** The conflicting commit in the person's name, for them to cherry-pick. */
  toPick?: string;
}

export async function readAdopter(git: Git): Promise<Adopter> {
  // Git would otherwise make up an address from the machine's name, and they would sign with it.
  const [ident] = await lookUp(git, [
    '-c',
    'user.useConfigOnly=true',
    'var',
    'GIT_COMMITTER_IDENT',
  ]);
  if (!ident) {
    throw new Error('Git does not know who you are. Set user.name and user.email with git config.');
  }
  const [signs] = await lookUp(git, ['config', '--type=bool', 'commit.gpgSign']);
  return { identity: ident.replace(/ \d+ [+-]\d+$/, ''), signs: signs === 'true' };
}

/** Tidying drops every sign-off, the App's among them. */
export function adoptedMessage({ id, message }: Handed, { identity }: Adopter): string {
  const trailers = [trailerFor(id), ASSISTED_BY, `Signed-off-by: ${identity}`];
  return withTrailers(tidyMessage(message, ''), trailers);
}

/** Makes every commit before it moves the branch, so that a failure leaves things as they were. */
export async function carryOut(git: Git, plan: Plan, adopter: Adopter): Promise<Adopted> {
  const { note, steps, conflict, skipped } = plan;
  const remake = (commit: Handed, tree: string, parent: string) =>
    git(['commit-tree', ...(adopter.signs ? ['-S'] : []), tree, ...parentFlags(parent, commit)], {
      input: `${adoptedMessage(commit, adopter)}\n`,
    });
  let tip = plan.start;
  if (!tip) return {};
  for (const { commit, tree } of steps) tip = await remake(commit, tree, tip);

  const stuck = conflict?.commit;
  const toPick =
    stuck && !stuck.merging ? await remake(stuck, `${stuck.id}^{tree}`, stuck.parent) : undefined;
  const keptAs = tip === plan.local ? undefined : await moveBranch(git, plan, tip);
  const taken = [...steps.map(({ commit }) => commit), ...(skipped ? [skipped] : [])];
  await record(git, note.number, [
    ...taken.map(({ id }) => commitMark(id)),
    // A reply may speak of the commit that is stuck, so the replies wait with it.
    ...(conflict ? [] : plan.replies.map(({ key }) => postMark(key))),
  ]);
  return { tip, keptAs, toPick };
}

async function moveBranch(git: Git, { note, local }: Plan, tip: string) {
  const branch = adoptedBranch(note.number);
  if ((await localTip(git, note.number)) !== local) {
    throw new Error(`${branch} has moved since the diff was made. Run this again.`);
  }
  const replaced = local && !(await isAncestor(git, local, tip));
  const folder = await git(['for-each-ref', '--format=%(worktreepath)', `refs/heads/${branch}`]);
  if (!folder) {
    const keptAs = replaced ? `${branch}-before-${commitMark(local)}` : undefined;
    if (keptAs && local) await git(['branch', '--force', '--no-track', keptAs, local]);
    // Unlike update-ref, this refuses a branch that is in the middle of a rebase.
    await git(['branch', '--force', '--no-track', branch, tip]);
    return keptAs;
  }

  const refusal = (why: string) =>
    new Error(
      `${branch} is checked out in ${folder}, and ${why}\n` +
        'Nothing was changed. Switch to another branch there, and run this again.',
    );
  if (replaced) throw refusal('the new work replaces its commits.');
  const safely = ['--ff-only', '--no-autostash', '--no-overwrite-ignore', '--no-verify-signatures'];
  const merged = await git.attempt(['-C', folder, 'merge', '--quiet', ...safely, tip]);
  if (merged.exitCode !== 0) throw refusal(`git cannot fast-forward it:\n${merged.stderr.trim()}`);
  return undefined;
}
