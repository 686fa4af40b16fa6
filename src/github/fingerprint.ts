import { hash } from 'node:crypto';
import type { RepositorySettings } from '../core/settings.js';

/** The shallow facts of a pull request. */
export interface PullFacts {
  updatedAt: string;
  state: string;
  headRefOid: string;
  mergeable: string;
  isInMergeQueue: boolean;
  comments: { totalCount: number };
  reviews: { totalCount: number };
  /** Checks do not move `updatedAt`. A fine-grained token may not see them. */
  maybeTally?: unknown;
}

export const SUBMITTED = 'states: [APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED]';

export const PULL_FACTS = 'updatedAt state headRefOid mergeable isInMergeQueue';

export const TALLY = `maybeTally: statusCheckRollup { contexts(first: 1) {
  checkRunCountsByState { state count } statusContextCountsByState { state count }
} }`;

/**
 * A digest of an item's shallow facts. A snapshot makes its own from what it really read, so a list
 * that lagged, or a change within the same second, differs from the poll's and is read again.
 */
export function fingerprintOf(
  settings: RepositorySettings,
  updatedAt?: string,
  pull?: PullFacts,
): string {
  const facts = pull && [
    pull.updatedAt,
    pull.state,
    pull.headRefOid,
    pull.isInMergeQueue,
    pull.comments.totalCount,
    pull.reviews.totalCount,
    settings.watches.includes('conflicts') && pull.mergeable === 'CONFLICTING',
    settings.watches.includes('checks') && (pull.maybeTally ?? null),
  ];
  return hash('sha256', JSON.stringify([settings, updatedAt, facts]), 'base64url').slice(0, 16);
}
