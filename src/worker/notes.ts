import { NOTE_FILE, noteBranch, parseNote, type Note } from '../core/note.js';
import type { Origin } from './origin.js';
import type { Context } from './task.js';

export type HandedChange = Note['changes'][number];

export async function readNote({ item }: Context, origin: Origin) {
  const commit = await origin.branch(noteBranch(item.number), 'note');
  if (!commit) return { commit, note: undefined };
  const text = await origin.mirror.git(['cat-file', 'blob', `${commit}:${NOTE_FILE}`]);
  return { commit, note: parseNote(text, item.number) };
}

/** Adds the outbox's drafts, and a change if there is one, to the item's note. Safe to repeat. */
export async function writeNote(context: Context, origin: Origin, change?: HandedChange) {
  const { item, snapshot, services } = context;
  const { pull } = snapshot;
  const { git } = origin.mirror;
  const { commit: from, note: old } = await readNote(context, origin);
  const drafts = item.outbox.filter(({ draft }) => draft);
  const posts = drafts.map(({ key, answers, text, url }) => ({ key, answers, text, url }));
  const note: Note = {
    version: 1,
    number: item.number,
    title: item.title,
    repositoryUrl: snapshot.repositoryUrl,
    baseBranch: pull?.baseBranch ?? snapshot.trunk.branch,
    pull: pull && { number: pull.number, branch: pull.branch, head: pull.head },
    changes: withNew(old?.changes, change ? [change] : []),
    posts: withNew(old?.posts, posts),
  };

  const input = services.secrets.redact(`${JSON.stringify(note, null, 2)}\n`);
  const blob = await git(['hash-object', '-w', '--stdin'], { input });
  const tree = await git(['mktree'], { input: `100644 blob ${blob}\t${NOTE_FILE}\n` });
  // As a parent, the change's commits travel with the note.
  const parents = [from, change?.head].flatMap((parent) => (parent ? ['-p', parent] : []));
  const to = await git(['commit-tree', tree, ...parents, '-m', 'Leave a note for oompa adopt']);
  item.hasNote = true;
  await services.store.save();
  const pushed = await origin.push({ branch: noteBranch(item.number), from, to });
  if (pushed.kind !== 'pushed') {
    const why = 'reason' in pushed ? pushed.reason : 'the branch moved';
    throw new Error(`Could not push ${noteBranch(item.number)}: ${why}`);
  }
  item.outbox = item.outbox.filter((post) => !drafts.includes(post));
}

/** Deletes the note, and each branch that it names unless a person has built on that. */
export async function deleteNote(context: Context, origin: Origin): Promise<void> {
  const { commit, note } = await readNote(context, origin);
  for (const { branch, head } of note?.changes ?? []) {
    if (branch) await origin.push({ branch, from: head, to: undefined });
  }
  if (commit) {
    await origin.push({ branch: noteBranch(context.item.number), from: commit, to: undefined });
  }
}

function withNew<Entry extends { key: string }>(old: Entry[] = [], added: Entry[]): Entry[] {
  return [...old, ...added.filter(({ key }) => !old.some((entry) => entry.key === key))];
}
