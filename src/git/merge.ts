import type { Git } from './git.js';
import type { Worktree } from './worktree.js';

export interface Merge {
  commit: string;
  conflicts: string[];
  /** The merge with our side of every conflict: all of the base that git could take by itself. */
  oursTree: string;
}

const MERGE = ['merge', '--quiet', '--no-commit', '--no-ff'];

/** Starts merging `commit` into a clean worktree, and leaves any conflicts in its files. */
export async function startMerge(worktree: Worktree, head: string, commit: string): Promise<Merge> {
  const { git } = worktree;
  const merged = await git.attempt([...MERGE, commit]);
  if (merged.exitCode === 0) return { commit, conflicts: [], oursTree: await git(['write-tree']) };
  const conflicts = names(await git(['diff', '-z', '--name-only', '--diff-filter=U']));
  if (conflicts.length === 0) throw new Error(`git merge failed: ${merged.stderr}`);

  await worktree.reset(head);
  await git.attempt([...MERGE, '--strategy-option=ours', commit]);
  await git(['add', '--all']);
  const oursTree = await git(['write-tree']);
  await worktree.reset(head);
  await git.attempt([...MERGE, commit]);
  return { commit, conflicts, oursTree };
}

/** Says what is wrong with `resolved` as a merge of `merge.commit` into `head`, if anything. */
export async function checkMerge(git: Git, head: string, merge: Merge, resolved: string) {
  const brought = await lineChanges(git, head, merge.oursTree);
  const edited = await lineChanges(git, merge.oursTree, resolved);
  const filesWhere = (test: (line: string, count: number, file: string) => boolean) =>
    [...edited]
      .filter(([file, lines]) => [...lines].some(([line, count]) => test(line, count, file)))
      .map(([file]) => file);

  const marked = filesWhere((line, count) => count > 0 && /^(<{7}|>{7})( |$)/.test(line));
  if (marked.length > 0) return `Conflict markers remain in ${marked.join(', ')}.`;

  const reversed = filesWhere(
    (line, count, file) => /\w/.test(line) && count * (brought.get(file)?.get(line) ?? 0) < 0,
  );
  // A conflict that is settled wholly for our side drops the base's change to those lines.
  const changed = names(await git(['diff', '-z', '--name-only', merge.oursTree, resolved]));
  const dropped = merge.conflicts.filter((file) => !changed.includes(file));
  const undone = [...new Set([...reversed, ...dropped])];
  return undone.length > 0
    ? `It undoes what the base branch did to ${undone.join(', ')}.`
    : undefined;
}

/** For each file, how many more times each line is in it. Lines that only moved come to zero. */
async function lineChanges(git: Git, from: string, to: string) {
  const diff = await git(['diff-tree', '-r', '-p', '-U0', '--no-prefix', from, to]);
  const files = new Map<string, Map<string, number>>();
  for (const section of diff.split(/^diff --git /m).slice(1)) {
    const header = section.slice(0, section.indexOf('\n'));
    const counts = new Map<string, number>();
    const hunks = section
      .split(/^@@.*$/m)
      .slice(1)
      .join('');
    for (const [, sign, text = ''] of hunks.matchAll(/^([+-])(.*)$/gm)) {
      counts.set(text.trim(), (counts.get(text.trim()) ?? 0) + (sign === '+' ? 1 : -1));
    }
    // The header is the file's name twice.
    files.set(header.slice(0, (header.length - 1) / 2), counts);
  }
  return files;
}

const names = (listed: string) => listed.split('\0').filter(Boolean);
