import { entriesOf, GitError, isAncestor, type Git } from '../../git/git.js';
import { authorEnv } from '../../git/mirror.js';
import { linesOf } from './clone.js';

/** One of Oompa's commits. */
export interface Handed {
  id: string;
  parent: string;
  /** The other parent, in a merge of the base branch. */
  merging?: string;
  message: string;
}

export interface Step {
  commit: Handed;
  tree: string;
  /** The commit as it will be, but for its author and message. */
  preview: string;
}

export interface Replay {
  steps: Step[];
  /** The commit that stopped it. Those after it wait. */
  conflict?: { commit: Handed; files: string[] };
  skipped?: Handed;
}

const SCRATCH_IDENTITY = authorEnv({ name: 'oompa', email: 'oompa' });

export async function commitsOf(git: Git, { base, head }: { base: string; head: string }) {
  const format = ['-z', '--no-show-signature', '--encoding=UTF-8', '--format=%H %P%n%B'];
  const log = await git(['log', ...format, '--first-parent', '--reverse', head, `^${base}`, '--']);
  return entriesOf(log).map((entry): Handed => {
    const [ids = '', ...lines] = entry.split('\n');
    const [id = '', parent = '', merging] = ids.split(' ');
    return { id, parent, merging, message: lines.join('\n') };
  });
}

export const parentFlags = (tip: string, { merging }: { merging?: string }) =>
  merging ? ['-p', tip, '-p', merging] : ['-p', tip];

/** Works out how the commits would sit on `start`. It needs no checkout, and moves no ref. */
export async function replay(git: Git, start: string, commits: Handed[], skip = false) {
  const result: Replay = { steps: [] };
  let tip = start;
  let rest = commits;
  for (let commit; (commit = rest[0]);) {
    const present = await countPresent(git, tip, rest);
    rest = rest.slice(Math.max(present, 1));
    if (present > 0) continue;

    const { tree, conflicts } = await apply(git, tip, commit.parent, commit.id);
    if (!conflicts) {
      tip = await scratch(git, tree, parentFlags(tip, commit));
      result.steps.push({ commit, tree, preview: tip });
    } else if (skip && !result.skipped) {
      result.skipped = commit;
    } else {
      return { ...result, conflict: { commit, files: conflicts } };
    }
  }
  return result;
}

/** How many of the first commits `tip` has in effect, be it as one squashed commit. */
export async function countPresent(git: Git, tip: string, commits: Handed[]): Promise<number> {
  const [first] = commits;
  if (!first) return 0;
  if (first.merging) return (await isAncestor(git, first.merging, tip)) ? 1 : 0;
  const end = commits.findIndex(
    ({ parent, merging }, at) => merging || (at > 0 && parent !== commits[at - 1]?.id),
  );
  const line = end < 0 ? commits : commits.slice(0, end);
  const own = await treeOf(git, tip);
  for (const [at, { id }] of [...line.entries()].reverse()) {
    const { tree, conflicts } = await apply(git, tip, first.parent, id);
    if (!conflicts && tree === own) return at + 1;
  }
  return 0;
}

/** The files of `tip`, with the difference between `from` and `to` merged in. */
async function apply(git: Git, tip: string, from: string, to: string) {
  const own = await treeOf(git, tip);
  if (own === (await treeOf(git, from))) return { tree: await treeOf(git, to) };
  // Giving our side `from` as its parent makes that the merge base.
  const ours = await scratch(git, own, ['-p', from]);
  const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', ours, to];
  const { exitCode, stdout, stderr } = await git.attempt(args);
  const [tree, ...files] = linesOf(stdout);
  if (!tree) throw new GitError(args, `${stderr}This needs git 2.38 or later.`);
  return { tree, conflicts: exitCode === 0 ? undefined : files };
}

const treeOf = (git: Git, commit: string) => git(['rev-parse', '--verify', `${commit}^{tree}`]);

function scratch(git: Git, tree: string, parents: string[]): Promise<string> {
  return git(['commit-tree', tree, ...parents, '-m', 'Preview'], { env: SCRATCH_IDENTITY });
}

/** What a step changes. Of a merge of `trunk`, only what git would not have done by itself. */
export async function diffOf(git: Git, { commit, preview }: Step, trunk: string): Promise<string> {
  const ofTrunk = commit.merging && (await isAncestor(git, commit.merging, trunk));
  const merges = ofTrunk ? '--remerge-diff' : '--diff-merges=first-parent';
  // No setting of theirs may run a program on these files, or hide a part of them.
  const plain = ['--no-ext-diff', '--no-textconv', '--no-color', '--no-relative', '--no-notes'];
  const whole = ['--ignore-submodules=none', '--submodule=short', '--patch', merges];
  return git(['show', '--format=', ...plain, ...whole, preview, '--']);
}
