import type { Subject } from '../core/snapshot.js';
import { visibleText } from '../text/visible.js';
import { allOf, LAG_MS } from './graphql.js';
import { edits, type EditNode, type EventNode, type LastEdit } from './labelling.js';
import type { Listener } from './listener.js';
import type { SubjectNode } from './read-subject.js';
import type { Repository } from './repository.js';

interface Question {
  repository: Repository;
  listener: Listener;
  known?: { title?: string };
  now: number;
}

/** An edit and its entry in the list are stamped apart. */
const STAMP_MS = 1000;

/**
 * The title and body, if the label applied at `since` still vouches for them. `lagging` means that
 * they have changed, and GitHub does not list yet who has had a hand in that.
 */
export async function readText(
  { repository, listener, known, now }: Question,
  node: SubjectNode,
  timeline: EventNode[],
  since: number,
): Promise<Subject['text'] | 'lagging'> {
  const first = node.userContentEdits;
  // A stranger's edits are not paged through only to find more of them.
  const seen = first.nodes.filter((edit) => edit !== null);
  if (!(await isVouchedFor(listener, since, timeline, seen))) return undefined;
  const isOld = ({ editedAt }: EditNode) => Date.parse(editedAt) < since;
  // The newest come first.
  const listed = await allOf(
    repository.connection,
    edits(node.__typename),
    node.id,
    first,
    (nodes) => !unlistedEdit(node, nodes) && nodes.some(isOld),
  );
  const unlisted = unlistedEdit(node, listed);
  const all = unlisted ? [unlisted, ...listed] : listed;
  if (!(await isVouchedFor(listener, since, timeline, all))) return undefined;
  if (unlisted && !isOld(unlisted) && now - Date.parse(unlisted.editedAt) < LAG_MS)
    return 'lagging';

  const title = (await listener.texts.read({ body: node.title })).body;
  if (isRenameUnlisted(title, timeline, known?.title)) return 'lagging';
  return { title, body: (await listener.texts.read(node)).body };
}

/** Labelling vouches for the text as it stood. An edit in the same second may have come after. */
async function isVouchedFor(
  { trusts }: Listener,
  since: number,
  timeline: EventNode[],
  bodyEdits: EditNode[],
): Promise<boolean> {
  const renames = timeline
    .filter((event) => event.__typename === 'RenamedTitleEvent')
    .map(({ createdAt, actor }) => ({ editedAt: createdAt, editor: actor }));
  for (const { editedAt, editor } of [...renames, ...bodyEdits]) {
    if (Date.parse(editedAt) >= since && !(await trusts(editor))) return false;
  }
  return true;
}

/** Whether the title has changed, and the event that says who changed it is not listed yet. */
function isRenameUnlisted(title: string, timeline: EventNode[], recorded?: string): boolean {
  const listed = timeline.findLast((event) => event.currentTitle)?.currentTitle;
  const expected = listed === undefined ? recorded : visibleText(listed);
  return !!expected && expected.trim() !== title.trim();
}

/** The last edit of the body, if the list does not have it. Earlier ones may be missing too. */
function unlistedEdit(
  { lastEditedAt, editor }: LastEdit,
  listed: EditNode[],
): EditNode | undefined {
  if (!lastEditedAt) return undefined;
  const isListed = listed.some(
    (edit) =>
      edit.editor?.login === editor?.login &&
      Date.parse(edit.editedAt) >= Date.parse(lastEditedAt) - STAMP_MS,
  );
  return isListed ? undefined : { editedAt: lastEditedAt, editor };
}
