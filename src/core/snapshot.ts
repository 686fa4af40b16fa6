import type { Check } from './check.js';
import type { Note } from './note.js';
import type { Posted } from './posted.js';
import type { Hold } from './record.js';
import type { RepositorySettings } from './settings.js';

/**
 * What GitHub says of one item, at one moment. It holds no text that a trusted person has not
 * written or vouched for, so nothing made from it can leak a stranger's words into a prompt.
 */
export interface Snapshot {
  settings: RepositorySettings;
  /** What is wrong with the settings file. The defaults then stand in, and no work may go on. */
  settingsError?: string;
  repositoryUrl: string;
  /** The default branch. */
  trunk: { branch: string; commit: string };
  subject: Subject;
  /** The pull request that is looked after. A person's own is the subject too. */
  pull?: Pull;
  /** The latest application of the label by a trusted person. */
  attempt?: { id: string; at: number };
  firstLabelledAt?: number;
  /** Whether the label is on, and a trusted person put it there. */
  labelled: boolean;
  /** Whether a trusted person has applied `ai-evolve`. */
  evolveLabelled: boolean;
  /** Whether a pull request for this issue has been closed since the attempt began. */
  closedSinceAttempt: boolean;
  /** Trusted people's open pull requests that will close the issue. */
  competingPulls: number[];
  /** Anyone else's. They hold nothing up. */
  strangersPulls: number[];
  /** The first name for this branch that nobody has used. */
  freeBranch: string;
  /** What Oompa has posted, or left in the note. */
  posted: Posted[];
  /** The hold that Oompa's comments in this attempt announce. */
  hold?: Hold;
  status?: { commentId: number; body: string };
  note?: Note;
  /** Whether GitHub's lists are visibly behind its writes. */
  lagging: boolean;
  /** Set if only the newest comments could be read. What was asked and answered is then unknown. */
  unread?: Unread;
  /** Equals the poll's fingerprint for as long as nothing changes. */
  fingerprint: string;
}

/** How much is read of each of an item's lists: comments, reviews, threads and label events. */
export const MAX_LIST_ENTRIES = 5000;
export const MAX_LIST_CHARACTERS = 20_000_000;

/** A list is past those limits, or the item has used its share of GitHub's for the hour. */
export type Unread = 'too-long' | 'too-busy';

export type Reading =
  | { kind: 'found'; snapshot: Snapshot }
  /** Deleted, moved to another repository, or hidden by a passing fault. */
  | { kind: 'gone' }
  /** It is the pull request for that issue. */
  | { kind: 'part-of'; number: number }
  /** Nothing can be done in the repository, and nothing may be posted about that. */
  | { kind: 'paused'; reason: string };

export interface Subject {
  kind: 'issue' | 'pull';
  number: number;
  nodeId: string;
  open: boolean;
  updatedAt: number;
  /** In lower case. */
  labels: string[];
  /** Missing if no trusted person has vouched for it as it stands. */
  text?: { title: string; body: string };
  /** Whether it changed later than all that its lists show, so that they may lag. */
  changedUnseen: boolean;
  /** An issue's conversation. A pull request's is in `Pull`. */
  comments: Comment[];
}

export interface Pull {
  number: number;
  nodeId: string;
  state: 'open' | 'closed' | 'merged';
  createdAt: number;
  updatedAt: number;
  branch: string;
  head: string;
  /** The heads that force-pushes have replaced. */
  formerHeads: string[];
  baseBranch: string;
  /** Where the base branch is now, unless it has been deleted. */
  baseTip: string | undefined;
  fromFork: boolean;
  conflicting: boolean;
  /** GitHub refuses pushes to its branch for as long as it is. */
  inMergeQueue: boolean;
  /** From all three sources, oldest first. */
  comments: Comment[];
  /** Read only where someone wants CI looked after. */
  checks?: Check[];
}

export interface Comment {
  id: string;
  author: string;
  bot: boolean;
  /** As a reader sees it. */
  body: string;
  url: string;
  at: number;
  commands: string[];
  /** False for thanks, an approval, a dismissed review, or a thread resolved before we spoke in it. */
  wantsAnswer: boolean;
  /** Whether it is a part of a review that still stands. */
  unresolved?: boolean;
  /** The review that it is the body or a part of. */
  review?: string;
  thread?: Thread;
}

export interface Thread {
  id: string;
  /** The id that a reply must name: that of the first comment. */
  replyTo: number;
  path: string;
  /** The first and the last line. Missing for a comment on a whole file. */
  lines?: [number, number];
  /** Whether the code has changed since. `lines` and `hunk` are then as they were. */
  outdated: boolean;
  hunk: string;
  earlier: { author: string; body: string }[];
}
