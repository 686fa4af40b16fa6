import { ActionError } from '../core/failures.js';
import { NOTE_FILE, noteBranch, parseNote, type Note } from '../core/note.js';
import type { Post } from '../core/posted.js';
import { baseBranchOf } from '../core/view.js';
import type { PublishContext } from './publisher.js';

type HandedChange = Note['changes'][number];

export async function readNote(context: PublishContext) {
  const { item } = context;
  const remote = await context.remote();
  const commit = await remote.branch(noteBranch(item.number), 'note');
  if (!commit) return { commit, note: undefined };
  const text = await remote.mirror.git(['cat-file', 'blob', `${commit}:${NOTE_FILE}`]);
  return { commit, note: parseNote(text, item.number) };
}

/** Adds drafted comments, and a change if there is one, to the item's note. Safe to repeat. */
export async function writeNote(context: PublishContext, drafts: Post[], change?: HandedChange) {
  const { item, snapshot } = context;
  const remote = await context.remote();
  const { pull } = snapshot;
  const { git } = remote.mirror;
  const { commit: from, note: old } = await readNote(context);
  // A push may have landed unseen in an earlier attempt, whose replies have other keys.
  const isThere = ({ url, text }: Post) =>
    !!url && !!old?.posts.some((post) => post.url === url && post.text === context.redact(text));
  const posts = drafts
    .filter((draft) => !isThere(draft))
    .map(({ key, answers, text, url }) => ({ key, answers, text, url }));
  const note: Note = {
    version: 1,
    number: item.number,
    title: item.title,
    repositoryUrl: snapshot.repositoryUrl,
    baseBranch: baseBranchOf(snapshot),
    pull: pull && { number: pull.number, branch: pull.branch, head: pull.head },
    changes: withNew(old?.changes, change ? [change] : []),
    posts: withNew(old?.posts, posts),
  };

  const input = context.redact(`${JSON.stringify(note, null, 2)}\n`);
  const blob = await git(['hash-object', '-w', '--stdin'], { input });
  const tree = await git(['mktree'], { input: `100644 blob ${blob}\t${NOTE_FILE}\n` });
  // As a parent, the change's commits travel with the note.
  const parents = [from, change?.head].flatMap((parent) => (parent ? ['-p', parent] : []));
  const to = await git(['commit-tree', tree, ...parents, '-m', 'Leave a note for oompa adopt']);
  await context.emit({ type: 'note-begun' });
  const pushed = await remote.push({ branch: noteBranch(item.number), from, to });
  if (pushed.kind !== 'pushed') {
    const why = 'reason' in pushed ? pushed.reason : 'the branch moved';
    throw new ActionError('refused', `Could not push ${noteBranch(item.number)}: ${why}`);
  }
}

/** Deletes the note, and each branch that it names unless a person has built on that. */
export async function deleteNote(context: PublishContext): Promise<void> {
  const remote = await context.remote();
  const { commit, note } = await readNote(context);
  for (const { branch, head } of note?.changes ?? []) {
    if (branch) await remote.push({ branch, from: head, to: undefined });
  }
  if (commit) {
    await remote.push({ branch: noteBranch(context.item.number), from: commit, to: undefined });
  }
}

function withNew<Entry extends { key: string }>(old: Entry[] = [], added: Entry[]): Entry[] {
  return [...old, ...added.filter(({ key }) => !old.some((entry) => entry.key === key))];
}
