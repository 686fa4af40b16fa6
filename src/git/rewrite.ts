import { tidyMessage, withTrailers } from '../text/commit-message.js';
import { entriesOf, type Git } from './git.js';

export interface Rewrite {
  base: string;
  head: string;
  /** The other parent, if the work is a merge. */
  merging?: string;
  /** For a commit that has no message fit to use. */
  message: string;
  trailers: string[];
  squash?: boolean;
}

interface Commit {
  id: string;
  tree: string;
  parents: string;
  message: string;
}

const MAX_COMMITS = 30;

/**
 * Makes the agent's commits anew, in Oompa's name and with tidy messages, as a straight line on top
 * of `base`. Any other history, such as an amended commit, becomes one commit with the same files.
 * Returns `base` if nothing changed.
 */
export async function rewriteCommits(git: Git, work: Rewrite): Promise<string> {
  const { base, head, merging, message } = work;
  const trees = await git(['rev-parse', `${base}^{tree}`, `${head}^{tree}`]);
  const [baseTree = '', headTree = ''] = trees.split('\n');
  if (baseTree === headTree && !merging) return base;

  const commit = (tree: string, parents: string[], text: string) => {
    const tidy = tidyMessage(text, message.split('\n', 1)[0] ?? '');
    const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])];
    return git(args, { input: `${withTrailers(tidy, work.trailers)}\n` });
  };
  if (merging) return commit(headTree, [base, merging], message);
  const commits = work.squash ? [] : await listCommits(git, base, head);
  const straight = commits.every(({ parents }, at) => parents === (commits[at - 1]?.id ?? base));
  if (commits.length === 0 || !straight) return commit(headTree, [base], message);

  let [tip, tipTree] = [base, baseTree];
  for (const { tree, message: text } of commits) {
    if (tree !== tipTree) [tip, tipTree] = [await commit(tree, [tip], text), tree];
  }
  return tip;
}

async function listCommits(git: Git, base: string, head: string): Promise<Commit[]> {
  const format = ['-z', '--reverse', `--max-count=${MAX_COMMITS}`, '--format=%H%n%T%n%P%n%B'];
  const log = await git(['log', ...format, `${base}..${head}`]);
  return entriesOf(log).map((entry) => {
    const [id = '', tree = '', parents = '', ...lines] = entry.split('\n');
    return { id, tree, parents, message: lines.join('\n') };
  });
}
