import { createHash } from 'node:crypto';
import type { Git } from '../../git/git.js';
import { linesOf, lookUp } from './clone.js';
import { adoptedBranch } from '../../core/note.js';

/**
 * What has been adopted is written down twice. A trailer travels with the commit to other clones.
 * The branch's git config outlasts a reworded message, and goes when the branch is deleted.
 */
const TRAILER = 'Oompa-Commit';
const configKey = (number: number) => `branch.${adoptedBranch(number)}.oompaAdopted`;

export const commitMark = (commit: string) => commit.slice(0, 12);
export const postMark = (key: string) => commitMark(createHash('sha256').update(key).digest('hex'));
export const trailerFor = (commit: string) => `${TRAILER}: ${commitMark(commit)}`;

export async function recordedMarks(git: Git, number: number): Promise<string[]> {
  return lookUp(git, ['config', '--local', '--get-all', configKey(number)]);
}

export async function record(git: Git, number: number, marks: string[]): Promise<void> {
  const known = await recordedMarks(git, number);
  for (const mark of marks.filter((each) => !known.includes(each))) {
    await git(['config', '--local', '--add', configKey(number), mark]);
  }
}

/** Anywhere in a message, since a squash leaves trailers in the middle. */
export async function marksIn(git: Git, tip: string, trunk: string): Promise<string[]> {
  const messages = await git(['rev-list', '--format=%B', tip, `^${trunk}`, '--']);
  const pattern = new RegExp(`^\\s*${TRAILER}: ([0-9a-f]+)`);
  return linesOf(messages).flatMap((line) => pattern.exec(line)?.[1] ?? []);
}
