import { tidyMessage, withTrailers } from '../text/commit-message.js';
import { inStyle, type CommitStyle } from '../text/commit-style.js';
import { entriesOf, isAncestor, type Git } from './git.js';

export interface Rewrite {
  base: string;
  head: string;
  /** The base branch's commit that the work merges in, and the message for such a merge. */
  merge?: { commit: string; message: string };
  /** For a commit that has no message fit to use. */
  message: string;
  trailers: string[];
  /** With none, subjects stay as they were written. */
  style?: CommitStyle;
  /** Whether `base` is a commit of the same pull request, and so about the same area. */
  continuesPull?: boolean;
  squash?: boolean;
}

interface Commit {
  id: string;
  tree: string;
  parents: string[];
  message: string;
}

const MAX_COMMITS = 30;

/**
 * Makes the agent's commits anew, in Oompa's name and with tidy messages, as a straight line on top
 * of `base` whose only merges are of the base branch. Any other history, such as an amended commit,
 * becomes one commit with the same files. Returns `base` if nothing changed.
 */
export async function rewriteCommits(git: Git, work: Rewrite): Promise<string> {
  const { base, head, merge, message, style } = work;
  const trees = await git(['rev-parse', `${base}^{tree}`, `${head}^{tree}`]);
  const [baseTree = '', headTree = ''] = trees.split('\n');
  if (baseTree === headTree && !merge) return base;

  const before =
    style?.prefix === 'area' && work.continuesPull
      ? await git(['log', '-1', '--format=%s', base])
      : '';
  const commit = (tree: string, parents: string[], text: string) => {
    const type = parents.length > 1 ? 'chore' : (/^\w+(?=[(!:])/.exec(message)?.[0] ?? 'fix');
    const styled = (words: string) => (style ? inStyle(words, style, type, before) : words);
    const tidy = tidyMessage(
      styled(text.trimStart()),
      styled(message.split('\n', 1)[0] ?? ''),
      style,
    );
    const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])];
    return git(args, { input: `${withTrailers(tidy, work.trailers)}\n` });
  };
  const commits = work.squash ? [] : await listCommits(git, base, head);
  if (!(await isStraight(git, commits, work))) {
    return commit(headTree, merge ? [base, merge.commit] : [base], merge?.message ?? message);
  }

  let [tip, tipTree] = [base, baseTree];
  for (const { tree, parents, message: text } of commits) {
    const merged = parents.slice(1);
    if (tree === tipTree && merged.length === 0) continue;
    const words = merged.length > 0 && merge ? merge.message : text;
    [tip, tipTree] = [await commit(tree, [tip, ...merged], words), tree];
  }
  return tip;
}

async function isStraight(git: Git, commits: Commit[], { base, merge }: Rewrite) {
  const inLine = commits.every(({ parents }, at) => parents[0] === (commits[at - 1]?.id ?? base));
  const merged = commits.flatMap(({ parents }) => parents.slice(1));
  if (commits.length === 0 || !inLine || merged.at(-1) !== merge?.commit) return false;
  for (const earlier of merged.slice(0, -1)) {
    if (!merge || !(await isAncestor(git, earlier, merge.commit))) return false;
  }
  return true;
}

async function listCommits(git: Git, base: string, head: string): Promise<Commit[]> {
  const line = ['--first-parent', '--reverse', `--max-count=${MAX_COMMITS}`];
  const log = await git(['log', '-z', ...line, '--format=%H%n%T%n%P%n%B', `${base}..${head}`]);
  return entriesOf(log).map((entry) => {
    const [id = '', tree = '', parents = '', ...lines] = entry.split('\n');
    return { id, tree, parents: parents.split(' '), message: lines.join('\n') };
  });
}
