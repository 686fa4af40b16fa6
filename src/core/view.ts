import type { Post, Posted } from './posted.js';
import type { Item } from './record.js';
import { STOP } from './settings.js';
import type { Comment, Snapshot } from './snapshot.js';

/** An item as GitHub and the state have it. */
export interface Known {
  readonly snapshot: Snapshot;
  readonly item: Item;
}

/** All that `decide` goes by. */
export interface View extends Known {
  /** False for an item with no record, where `item` is the one that it would get. */
  tracked: boolean;
  /** Whether the state remembers that the snapshot's attempt has ended. */
  attemptUsed: boolean;
  /** Whether it has a job running, or waits for its turn to start one. */
  busy: boolean;
  label: string;
  now: number;
  /** When the reading of the snapshot began. */
  readAt: number;
  money: { runUsd: number; dayUsd: number; dayLeft: number; openRuns: number };
  paused: { model: boolean; disk: boolean };
}

/** The topic of the entry that lists the issue's comments that its implementation was given. */
export const BRIEFED = 'briefed';

export const keyFor = ({ attempt }: Item, topic: string) => `${attempt.id}:${topic}`;

/** From both: people can delete a comment on GitHub, and the state file can be lost. */
function allPosted({ item, snapshot }: Known): Posted[] {
  const byKey = new Map([...item.posted, ...snapshot.posted].map((each) => [each.key, each]));
  return [...byKey.values()];
}

export function hasPosted(known: Known, topic: string): boolean {
  return allPosted(known).some(({ key }) => key === keyFor(known.item, topic));
}

/** How often this attempt has posted on a topic that can come up again, such as `question`. */
export function timesPosted(known: Known, topic: string): number {
  const prefix = keyFor(known.item, `${topic}-`);
  return allPosted(known).filter(({ key }) => key.startsWith(prefix)).length;
}

/** Work that is kept from an earlier attempt keeps its number, so the numbers may have gaps. */
export function nextTopic(known: Known, topic: string): string {
  let number = timesPosted(known, topic) + 1;
  while (hasPosted(known, `${topic}-${number}`)) number++;
  return `${topic}-${number}`;
}

/** The ids of the comments, commands and failures that have been dealt with. */
export function answered(known: Known): Set<string> {
  return new Set(allPosted(known).flatMap(({ answers }) => answers));
}

export const commandId = (comment: Comment, command: string) => `${comment.id}:${command}`;

/** The comments since the label that give a command, and have had no answer to it. */
export function requests(known: Known, command: string | undefined): Comment[] {
  if (!command) return [];
  const { subject, pull } = known.snapshot;
  const done = answered(known);
  const since = command === STOP ? known.item.attempt.at : known.item.listensSince;
  return [...subject.comments, ...(pull?.comments ?? [])].filter(
    (comment) =>
      comment.commands.includes(command) &&
      comment.at >= since &&
      !done.has(commandId(comment, command)),
  );
}

/** A comment for the outbox. One with no text only records that `answers` have been dealt with. */
export function commentOn(
  { item, snapshot }: Known,
  topic: string,
  words: Pick<Post, 'text'> & Partial<Omit<Post, 'key'>>,
): Post {
  return { answers: [], draft: !mayPost(snapshot), ...words, key: keyFor(item, topic) };
}

/** Whether Oompa may write anything on issues and pull requests. */
export const mayPost = ({ settings }: Snapshot) => settings.publish !== 'handoff';

/** Whether commits and replies go to a person through git, in place of the pull request. */
export function handsOff(snapshot: Snapshot): boolean {
  const { pull, trunk } = snapshot;
  return !mayPost(snapshot) || (!!pull && (pull.fromFork || pull.branch === trunk.branch));
}

export const issueLeft = ({ snapshot, item }: Known) =>
  snapshot.settings.issueBudget - item.spentUsd;

/** The branch that the work is to be merged into. */
export const baseBranchOf = ({ pull, trunk }: Snapshot) => pull?.baseBranch ?? trunk.branch;

/** A person's pull request is Oompa's to touch only while it has the label. */
export const isUnlabelledPull = ({ subject, labelled }: Snapshot) =>
  subject.kind === 'pull' && !labelled;
