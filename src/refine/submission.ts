import { configEnv, type Git } from '../git/git.js';
import { cut } from '../text/cut.js';
import type { Committed } from '../core/tournament.js';
import type { Submission } from './prompts.js';
import { weakenedTests } from './weakened-tests.js';

/** Two diffs of this many characters leave a model room to think. */
const DIFF_LIMIT = 150_000;
const FILES_LIMIT = 500;
const FINDINGS_LIMIT = 30;
/** How much of a diff is read at all. An unignored dependency folder can make it any size. */
const READ_LIMIT = 16_000_000;

/** Gathers what the judge is shown of a candidate. None of it says which one is the incumbent. */
export async function submissionOf(
  git: Git,
  base: string,
  candidate: Committed,
  incumbent: Committed,
): Promise<Submission> {
  // As plumbing, diff-tree ignores a person's settings for colours, prefixes and diff programs.
  const diffFrom = async (commit: string) => {
    const env = configEnv({ 'core.quotePath': 'false', 'core.bigFileThreshold': '5m' });
    const args = ['diff-tree', '--patch', '--find-renames', commit, candidate.commit];
    return (await git(args, { env, keepLast: READ_LIMIT })).split(/^(?=diff --git )/m);
  };
  const files = await diffFrom(base);
  // A test that the incumbent added and a challenger dropped leaves no trace against the base.
  const sinceIncumbent = candidate === incumbent ? [] : await diffFrom(incumbent.commit);
  const whole = files.length <= FILES_LIMIT && files[0]?.startsWith('diff --git ');
  const findings = new Set([
    ...(whole ? [] : ['is so large that some of its files are not shown']),
    ...(candidate.failing ?? []).map(({ command }) => `fails \`${command}\``),
    ...[...files, ...sinceIncumbent].flatMap(weakenedTests),
  ]);
  const diff = fitted(files.slice(0, FILES_LIMIT), DIFF_LIMIT);
  return { diff, findings: [...findings].slice(0, FINDINGS_LIMIT) };
}

/** Cuts the longest files first, so that a lock file cannot crowd out the code. */
export function fitted(files: string[], limit: number): string {
  const lengths = files.map(({ length }) => length).sort((a, b) => a - b);
  let room = limit;
  let longest = Infinity;
  for (const [index, length] of lengths.entries()) {
    const share = room / (lengths.length - index);
    if (length > share) {
      longest = Math.floor(share);
      break;
    }
    room -= length;
  }
  const shortened = (file: string) => `${cut(file, longest)}\n[cut for length]\n`;
  return files.map((file) => (file.length > longest ? shortened(file) : file)).join('');
}
