import { isAncestor, type Git } from '../../git/git.js';
import { fetchCommit, linesOf } from './clone.js';
import { findFooting, type Footing } from './footing.js';
import { noteBranch, type Note } from '../../core/note.js';
import { commitMark, marksIn, postMark, recordedMarks } from './record.js';
import { noteRef, readNoteAt, type Project } from './remotes.js';
import { commitsOf, replay, type Replay } from './replay.js';

export type Post = Note['posts'][number];
type Change = Note['changes'][number];

/** All that adopting an item would do. */
export interface Plan extends Footing, Replay {
  note: Note;
  /** The tip of the base branch. */
  trunk: string;
  /** Whether it begins from Oompa's implementation, whatever the branch held before. */
  afresh: boolean;
  /** The text for a pull request that is not known to be open yet. */
  proposal?: Change['proposal'];
  /** Drafts for the pull request. */
  replies: Post[];
  /** Oompa's last word on an issue with no pull request: a question, a failure or a limit. */
  notice?: Post;
}

export async function planAdoption(
  project: Project,
  number: number,
  { skip = false, all = false } = {},
): Promise<Plan> {
  const { git, remote } = project;
  if (!project.numbers.includes(number)) {
    throw new Error(
      `Nothing is waiting for #${number}: ${remote.name} has no branch ${noteBranch(number)}. ` +
        '`oompa adopt` lists what there is.',
    );
  }
  const note = { ...(await readNoteAt(git, noteRef(number), number)), number };
  const trunk = await fetchCommit(git, remote.name, `refs/heads/${note.baseBranch}`, 'base');
  const first = note.changes.findLast(({ branch }) => branch);
  const later = note.changes.slice(first ? note.changes.indexOf(first) + 1 : 0);
  const implementation = first ? await commitsOf(git, first) : [];
  const recorded = await recordedMarks(git, number);

  const footing = await findFooting(project, { note, trunk, implementation, recorded });
  const afresh = !footing.start && !!first;
  if (afresh && !(await isAncestor(git, first.base, trunk))) {
    throw new Error(
      `The work on #${number} does not start from ${note.baseBranch} as that is now, so it ` +
        'would bring other commits along. Label the issue again to have it done afresh.',
    );
  }
  const start = footing.start ?? first?.base;
  const handed = (await Promise.all(later.map((change) => commitsOf(git, change)))).flat();
  const adopted = start ? [...recorded, ...(await marksIn(git, start, trunk))] : [];
  const pending = afresh
    ? implementation
    : handed.filter(({ id }) => !adopted.includes(commitMark(id)));

  const posts = await postsSince(git, note, first);
  const isNew = ({ key }: Post) => all || !recorded.includes(postMark(key));
  return {
    ...{ note, trunk, ...footing, start, afresh },
    ...(start ? await replay(git, start, pending, skip) : { steps: [] }),
    proposal: note.pull ? undefined : first?.proposal,
    replies: note.pull ? posts.filter(isNew) : [],
    notice: note.pull ? undefined : posts.at(-1),
  };
}

/** An implementation settles the questions and failures that the note held when it arrived. */
async function postsSince(git: Git, note: Note, change: Change | undefined): Promise<Post[]> {
  if (!change) return note.posts;
  const history = await git(['rev-list', '--parents', noteRef(note.number), `^${change.head}`]);
  const arrival = linesOf(history).findLast((line) => line.endsWith(` ${change.head}`));
  const [commit] = arrival?.split(' ') ?? [];
  const settled = commit ? (await readNoteAt(git, commit, note.number)).posts : [];
  return note.posts.filter(({ key }) => !settled.some((post) => post.key === key));
}

/** Whether there is anything for the person to confirm. */
export function needsConsent({ steps, conflict, skipped, replies }: Plan): boolean {
  return steps.length > 0 || replies.length > 0 || !!conflict || !!skipped;
}
