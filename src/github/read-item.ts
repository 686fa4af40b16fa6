import type { RepositorySettings } from '../core/settings.js';
import { holdIn } from '../core/marker.js';
import { parseNote } from '../core/note.js';
import { adoptedIssueOf, branchName, issueOf, readNames, type PullStub } from './branches.js';
import { conversation, type Listener } from './comments.js';
import { allOf } from './graphql.js';
import { events, readLabelling } from './labelling.js';
import { fingerprintOf } from './fingerprint.js';
import { readPull } from './read-pull.js';
import {
  CLOSERS,
  labels,
  readSubject,
  type IssueNode,
  type RepositoryNode,
} from './read-subject.js';
import { readText } from './vouched-text.js';
import type { Repository } from './repository.js';
import { settingsOrDefaults, type ReadSettings } from './settings-files.js';
import type { Reading } from '../core/snapshot.js';

export interface ItemQuestion {
  repository: Repository;
  number: number;
  /** What the record knows, which GitHub's lists may not show yet. */
  known?: { pull?: { number: number }; branch?: string; title?: string };
  /** Whether the last good settings let Oompa post. */
  mayPost: boolean;
  label: string;
  listener: Listener;
  readSettings: ReadSettings;
  now: number;
}

const EVOLVE = 'ai-evolve';

/** Reads one item in full. */
export async function readItem(question: ItemQuestion): Promise<Reading> {
  const { repository, number, label, listener } = question;
  const { connection } = repository;
  const around = await readSubject(repository, number);
  const reading = settingsOrDefaults(around, question.readSettings, question.mayPost);
  if ('problem' in reading) return { kind: 'paused', reason: reading.problem };
  const { settings } = reading;
  const { subject: node, defaultBranchRef: trunk } = around;
  if (!node) return { kind: 'gone' };
  if (!trunk) return { kind: 'paused', reason: 'The repository has no commits yet.' };

  const isIssue = node.__typename === 'Issue';
  if (!isIssue) {
    const adoptedFor = settings.publish === 'handoff' ? adoptedIssueOf(node) : undefined;
    const issue = issueOf(node, listener.self) ?? adoptedFor;
    if (issue !== undefined && issue !== number) return { kind: 'part-of', number: issue };
  }
  const issue = isIssue ? await readIssue(question, settings, around, node) : undefined;
  const pullNumber = issue ? issue.pullNumber : number;
  const detail = pullNumber
    ? await readPull(repository, listener, settings, pullNumber)
    : undefined;

  const on = node.__typename;
  const names = (await allOf(connection, labels(on), node.id, node.labels)).map(({ name }) =>
    name.toLowerCase(),
  );
  const timeline = issue?.timeline ?? detail?.timeline ?? [];
  const labelling = await readLabelling(listener, timeline, label, names.includes(label));
  // Labelling Oompa's pull request counts as labelling its issue again.
  const onPull = await readLabelling(listener, detail?.timeline ?? [], label, false);
  const [attempt] = [labelling.latest, onPull.latest]
    .filter((event) => event !== undefined)
    .sort((one, other) => other.at - one.at);
  const evolve = await readLabelling(listener, timeline, EVOLVE, names.includes(EVOLVE));
  const text = labelling.latest && (await readText(question, node, timeline, labelling.latest.at));

  const note = around.note ? parseNote(around.note.text, number) : undefined;
  const status = listener.ours.find(({ key }) => key.split(':')[1] === 'status');
  const posted = [...listener.ours.filter((post) => post !== status), ...(note?.posts ?? [])].map(
    ({ key, answers }) => ({ key, answers }),
  );
  return {
    kind: 'found',
    snapshot: {
      settings,
      settingsError: reading.error,
      repositoryUrl: around.url,
      trunk: { branch: trunk.name, commit: trunk.target.oid },
      subject: {
        kind: isIssue ? 'issue' : 'pull',
        number,
        nodeId: node.id,
        open: !node.closed,
        updatedAt: Date.parse(node.updatedAt),
        labels: names,
        text: text === 'lagging' ? undefined : text,
        comments: issue?.comments ?? [],
      },
      pull: detail?.pull,
      attempt,
      firstLabelledAt: labelling.firstAt,
      labelled: labelling.standing,
      evolveLabelled: evolve.standing,
      closedSinceAttempt: (issue?.lastClosed ?? 0) > (attempt?.at ?? Infinity),
      competingPulls: issue?.competingPulls ?? [],
      freeBranch: issue?.freeBranch ?? branchName(number),
      posted,
      hold: attempt && holdIn(posted, attempt.id),
      status: status && { commentId: status.commentId, body: status.body },
      note,
      lagging: text === 'lagging' || labelling.lagging || (detail?.lagging ?? false),
      fingerprint: fingerprintOf(settings, node.updatedAt, detail?.facts),
    },
  };
}

async function readIssue(
  { repository, number, known, listener }: ItemQuestion,
  settings: RepositorySettings,
  around: RepositoryNode,
  node: IssueNode,
) {
  const { connection } = repository;
  const [names, talk, timeline, closers] = await Promise.all([
    readNames(repository, number, around),
    allOf(connection, conversation('Issue'), node.id, node.comments),
    allOf(connection, events('Issue'), node.id, node.timelineItems),
    node.maybeClosers ? allOf(connection, CLOSERS, node.id, node.maybeClosers) : [],
  ]);
  const ours = names.pulls.filter((pull) => issueOf(pull, listener.self) === number);
  if (settings.publish === 'handoff') {
    for (const pull of around.adopted.nodes) {
      if (await listener.trusts(pull.author)) ours.push(pull);
    }
  }
  const isOpen = (pull: PullStub) => pull.state === 'OPEN';
  const current = ours.find(isOpen) ?? ours.find((pull) => pull.headRefName === known?.branch);
  return {
    timeline,
    comments: await listener.hearAll(talk),
    pullNumber: known?.pull?.number ?? current?.number,
    lastClosed: Math.max(
      ...ours.map((pull) => (isOpen(pull) ? 0 : Date.parse(pull.closedAt ?? '') || 0)),
    ),
    competingPulls: closers
      .filter((pull) => isOpen(pull) && pull.repository.id === repository.nodeId)
      .map((pull) => pull.number)
      .filter((other) => !ours.some((pull) => pull.number === other)),
    freeBranch: names.free,
  };
}
