import { entriesOf, type Git } from './git.js';

/** What git makes of a merge by itself. */
export interface Merge {
  conflicts: string[];
  /** The merge with our side of every conflict, and so with all of the base that is not in one. */
  ours: string;
}

/** Says what is wrong with `resolved` as the outcome of a merge into `head`, if anything. */
export async function checkMerge(git: Git, head: string, merge: Merge, resolved: string) {
  const brought = await lineChanges(git, head, merge.ours);
  // A line of the base's may need an edit, say for a function that this branch has renamed.
  const edited = await lineChanges(git, merge.ours, resolved, true);
  const filesWhere = (test: (line: string, count: number, file: string) => boolean) =>
    [...edited]
      .filter(([file, lines]) => [...lines].some(([line, count]) => test(line, count, file)))
      .map(([file]) => file);

  const isMarker = (line: string, file: string) =>
    /^(<{7}|>{7})( |$)/.test(line) || (line === '=======' && merge.conflicts.includes(file));
  const marked = filesWhere((line, count, file) => count > 0 && isMarker(line, file));
  if (marked.length > 0) return `Conflict markers remain in ${marked.join(', ')}.`;

  const reversed = filesWhere(
    (line, count, file) => /\w/.test(line) && count * (brought.get(file)?.get(line) ?? 0) < 0,
  );
  // A file that is wholly ours again has lost the base's change, in a conflict or not.
  const diff = ['diff', '-z', '--name-only', '--no-renames', head];
  const changed = new Set(entriesOf(await git([...diff, resolved])));
  const dropped = [...merge.conflicts, ...brought.keys()].filter((file) => !changed.has(file));
  // Where we deleted what the base edited, either side can be right, and only a reviewer can tell.
  const returned = entriesOf(await git([...diff, '--diff-filter=A', merge.ours]));
  const open = returned.filter((file) => merge.conflicts.includes(file));
  const undone = [...new Set([...reversed, ...dropped])].filter((file) => !open.includes(file));
  return undone.length > 0
    ? `It undoes what the base branch did to ${undone.join(', ')}.`
    : undefined;
}

/** For each file, how many more times each line is in it. Lines that only moved come to zero. */
async function lineChanges(git: Git, from: string, to: string, editsAllowed = false) {
  const diff = await git([
    '-c',
    'core.quotePath=false',
    'diff-tree',
    '-r',
    '-p',
    '-U0',
    '--no-prefix',
    from,
    to,
  ]);
  const files = new Map<string, Map<string, number>>();
  for (const section of diff.split(/^diff --git /m).slice(1)) {
    const header = section.slice(0, section.indexOf('\n'));
    const counts = new Map<string, number>();
    for (const hunk of section.split(/^@@.*$/m).slice(1)) {
      const replaces = /^\+/m.test(hunk);
      for (const [, sign, text = ''] of hunk.matchAll(/^([+-])(.*)$/gm)) {
        const change = sign === '+' ? 1 : replaces && editsAllowed ? 0 : -1;
        counts.set(text.trim(), (counts.get(text.trim()) ?? 0) + change);
      }
    }
    // The header is the file's name twice.
    files.set(header.slice(0, (header.length - 1) / 2), counts);
  }
  return files;
}
