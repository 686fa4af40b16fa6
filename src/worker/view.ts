import type { Comment, Snapshot } from '../core/snapshot.js';
import type { Item } from '../core/record.js';
import type { Said } from '../core/posted.js';

/** An item as GitHub and the state have it. */
export interface Case {
  snapshot: Snapshot;
  item: Item;
}

/** All that `decide` goes by. */
export interface View extends Case {
  /** False for an item with no record, where `item` is the one that it would get. */
  tracked: boolean;
  /** Whether the state remembers that the snapshot's attempt has ended. */
  attemptUsed: boolean;
  /** Whether it has a task queued for a turn, or taking one. */
  running: boolean;
  label: string;
  now: number;
  money: { runUsd: number; dayUsd: number; dayLeft: number; openRuns: number };
  providerShut: boolean;
}

export const keyFor = ({ attempt }: Item, topic: string) => `${attempt.id}:${topic}`;

/** The record's copy outlasts deleted comments and lagging lists. GitHub's outlasts the record. */
function allSaid({ item, snapshot }: Case): Said[] {
  return [...new Map([...item.said, ...snapshot.said].map((said) => [said.key, said])).values()];
}

export function hasSaid(known: Case, topic: string): boolean {
  return allSaid(known).some(({ key }) => key === keyFor(known.item, topic));
}

/** How often this attempt has spoken on a topic that can come up again. */
export function timesSaid(known: Case, topic: string): number {
  const prefix = keyFor(known.item, `${topic}-`);
  return allSaid(known).filter(({ key }) => key.startsWith(prefix)).length;
}

export const nextTopic = (known: Case, topic: string) => `${topic}-${timesSaid(known, topic) + 1}`;

export function answered(known: Case): Set<string> {
  return new Set(allSaid(known).flatMap(({ answers }) => answers));
}

export const commandId = (comment: Comment, command: string) => `${comment.id}:${command}`;

/** The comments since the label that give a command, and have had no answer to it. */
export function requests(known: Case, command: Comment['commands'][number]): Comment[] {
  const { subject, pull } = known.snapshot;
  const done = answered(known);
  const since = command === 'stop' ? known.item.attempt.at : known.item.listensSince;
  return [...subject.comments, ...(pull?.comments ?? [])].filter(
    (comment) =>
      comment.commands.includes(command) &&
      comment.at >= since &&
      !done.has(commandId(comment, command)),
  );
}

/** Whether Oompa may post nothing at all. */
export const isSilent = ({ settings }: Snapshot) => settings.publish === 'handoff';

/** Whether commits and replies go to a person through git, in place of the pull request. */
export function handsOff(snapshot: Snapshot): boolean {
  const { pull, trunk } = snapshot;
  return isSilent(snapshot) || (!!pull && (pull.fromFork || pull.branch === trunk.branch));
}

export const issueLeft = ({ snapshot, item }: Case) =>
  snapshot.settings.issueBudget - item.spentUsd;
