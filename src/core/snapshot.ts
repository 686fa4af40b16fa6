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
  /** Other people's open pull requests that will close the issue. */
  competingPulls: number[];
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
  /** Equals the poll's fingerprint for as long as nothing changes. */
  fingerprint: string;
}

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
  /** An issue's conversation. A pull request's is in `Pull`. */
  comments: Comment[];
}

export interface Pull {
  number: number;
  nodeId: string;
  state: 'open' | 'closed' | 'merged';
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
  /** False for an approval, a bare `/lgtm`, or a thread that was resolved before we spoke in it. */
  wantsAnswer: boolean;
  /** The review that it is the body or a part of. */
  review?: string;
  thread?: Thread;
}

export interface Thread {
  /** The id that a reply must name: that of the first comment. */
  replyTo: number;
  path: string;
  line: number | null;
  hunk: string;
  earlier: { author: string; body: string }[];
}
