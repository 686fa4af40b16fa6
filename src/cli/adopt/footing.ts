import { isAncestor, type Git } from '../../git/git.js';
import { fetchCommit, lookUp } from './clone.js';
import { adoptedBranch, type Note } from '../../core/note.js';
import { commitMark, marksIn } from './record.js';
import { pushedTip, type Project, type Remote } from './remotes.js';
import { countPresent, type Handed } from './replay.js';

/** Where a person's copies of the work stand, and which of them new commits go on. */
export interface Footing {
  local?: string;
  published?: string;
  /** Unknown for a pull request from a fork that is not among their remotes. */
  outlet?: Remote;
  /** Missing when the work starts afresh. */
  start?: string;
}

export interface Work {
  note: Note;
  trunk: string;
  /** The commits of the newest implementation. */
  implementation: Handed[];
  recorded: string[];
}

export async function localTip(git: Git, number: number): Promise<string | undefined> {
  const ref = `refs/heads/${adoptedBranch(number)}`;
  return (await lookUp(git, ['rev-parse', '--verify', '--quiet', ref]))[0];
}

export async function findFooting(project: Project, work: Work): Promise<Footing> {
  const { git } = project;
  const { note } = work;
  const local = await localTip(git, note.number);
  const { published, outlet } = await findPublished(project, note);
  const current = async (tip: string | undefined, recorded: string[]) =>
    tip && (note.pull || (await holdsImplementation(git, tip, { ...work, recorded })))
      ? tip
      : undefined;
  const mine = await current(local, work.recorded);
  const theirs = mine && mine === published ? mine : await current(published, []);
  const start = mine && theirs ? await newerOf(git, note, mine, theirs) : (mine ?? theirs);
  return { local, published, outlet, start };
}

async function findPublished(project: Project, { number, pull }: Note) {
  const { git, remote, outlets, outletNamed } = project;
  const keptAs = `published/${number}`;
  const [likeliest] = outlets;
  if (!pull) {
    const branch = adoptedBranch(number);
    const published =
      (await pushedTip(git, likeliest, branch)) &&
      (await fetchCommit(git, likeliest.pushUrl, `refs/heads/${branch}`, keptAs));
    return { published, outlet: likeliest };
  }
  const published = await fetchCommit(git, remote.name, `refs/pull/${pull.number}/head`, keptAs);
  for (const outlet of outlets) {
    if (outletNamed || (await pushedTip(git, outlet, pull.branch)) === published) {
      return { published, outlet };
    }
  }
  return { published };
}

/** A branch of the right name may be left over from an earlier attempt. */
async function holdsImplementation(git: Git, tip: string, work: Work): Promise<boolean> {
  const marks = await marksIn(git, tip, work.trunk);
  const known = [...marks, ...work.recorded];
  if (work.implementation.some(({ id }) => known.includes(commitMark(id)))) return true;
  return marks.length === 0 && (await countPresent(git, tip, work.implementation)) > 0;
}

async function newerOf(git: Git, note: Note, local: string, published: string): Promise<string> {
  if (await isAncestor(git, published, local)) return local;
  const within = async (tip: string, others: string[]) =>
    (await git(['rev-list', '-1', '--ignore-missing', tip, '--not', ...others, '--'])) === '';

  // All of the local branch was pushed once, so the pull request has moved on from it.
  const earlierHeads = note.changes.flatMap(({ onto }) => onto ?? []);
  if (await within(local, [published, ...earlierHeads, '--remotes'])) return published;
  // The local branch once held all of the pull request, so it was rewritten here.
  const branch = adoptedBranch(note.number);
  const earlierTips = await lookUp(git, ['rev-list', '-g', '-200', `refs/heads/${branch}`, '--']);
  if (await within(published, earlierTips)) return local;

  throw new Error(
    `${branch} and the pull request each have commits that the other lacks. Nothing was changed.\n` +
      `Join them with \`git rebase ${commitMark(published)} ${branch}\`, or set yours aside with ` +
      `\`git branch -m ${branch} NEW-NAME\`. Then run this again.`,
  );
}
