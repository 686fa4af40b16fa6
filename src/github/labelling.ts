import type { List } from './graphql.js';
import type { Listener } from './listener.js';
import { ACTOR, isSelf, type Actor } from './trust.js';

export interface EventNode {
  __typename: 'LabeledEvent' | 'UnlabeledEvent' | 'RenamedTitleEvent';
  id: string;
  createdAt: string;
  actor: Actor;
  label?: { name: string };
  currentTitle?: string;
}

export interface EditNode {
  editedAt: string;
  editor: Actor;
}

/** These come with the text itself, so unlike the list of edits they cannot lag behind it. */
export interface LastEdit {
  lastEditedAt: string | null;
  editor: Actor;
}

const EVENT = `id createdAt actor ${ACTOR}`;

export const events = (on: string): List => ({
  on,
  field: 'timelineItems',
  filter: 'itemTypes: [LABELED_EVENT, UNLABELED_EVENT, RENAMED_TITLE_EVENT]',
  uncounted: true,
  select: `__typename
    ... on LabeledEvent { ${EVENT} label { name } }
    ... on UnlabeledEvent { ${EVENT} label { name } }
    ... on RenamedTitleEvent { ${EVENT} currentTitle }`,
});

export const edits = (on: string): List => ({
  on,
  field: 'userContentEdits',
  select: `editedAt editor ${ACTOR}`,
});

export interface Labelling {
  /** The latest application by a trusted person, even if the label has since come off. */
  latest?: { id: string; at: number };
  firstAt?: number;
  standing: boolean;
  /** The label is on, but the event that says who put it there is not listed yet. */
  lagging: boolean;
}

export async function readLabelling(
  { self, trusts }: Listener,
  timeline: EventNode[],
  label: string,
  present: boolean,
): Promise<Labelling> {
  const history = timeline.filter((event) => event.label?.name.toLowerCase() === label);
  const lagging = present && history.at(-1)?.__typename !== 'LabeledEvent';
  const applied = [];
  for (const event of history) {
    if (event.__typename === 'LabeledEvent' && (await trusts(event.actor))) applied.push(event);
  }
  const [first, last] = [applied[0], applied.at(-1)];
  if (!first || !last) return { standing: false, lagging };
  const later = history.slice(history.indexOf(last) + 1);
  // We take the label off after a failure, and may do so just as a person applies it anew.
  const removedByUs = later.every(({ actor }) => self.bot && isSelf(actor, self));
  return {
    latest: { id: last.id, at: Date.parse(last.createdAt) },
    firstAt: Date.parse(first.createdAt),
    standing: later.length === 0 ? present : removedByUs,
    lagging,
  };
}
