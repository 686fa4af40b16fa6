import { holdIn } from '../core/marker.js';
import { parseNote } from '../core/note.js';
import type { Posted } from '../core/posted.js';
import type { RepositorySettings } from '../core/settings.js';
import type { Reading } from '../core/snapshot.js';
import { adoptedIssueOf, branchName, issueOf } from './branches.js';
import { fingerprintOf } from './fingerprint.js';
import { allOf } from './graphql.js';
import { readLabelling } from './labelling.js';
import { isStatusKey, type Listener } from './listener.js';
import type { LongLists } from './long-lists.js';
import { readIssue } from './read-issue.js';
import { readPull } from './read-pull.js';
import { labels, readSubject } from './read-subject.js';
import type { Repository } from './repository.js';
import type { SettingsFiles } from './settings-files.js';
import { readText } from './vouched-text.js';

export interface ItemQuestion {
  repository: Repository;
  number: number;
  /** What the record knows, which GitHub's lists may not show yet. */
  known?: { pull?: { number: number }; branch?: string; title?: string; posted?: Posted[] };
  /** Whether the last good settings let Oompa post. */
  mayPost: boolean;
  label: string;
  listenerFor: (settings: RepositorySettings) => Listener;
  lists: LongLists;
  settingsFiles: SettingsFiles;
  now: number;
}

const EVOLVE = 'ai-evolve';

/** Reads one item in full. */
export async function readItem(question: ItemQuestion): Promise<Reading> {
  const { repository, number, known, label, lists } = question;
  const { connection } = repository;
  const { settingsFiles, mayPost } = question;
  settingsFiles.prepare(repository);
  const around = await readSubject(repository, number, lists);
  const reading = await settingsFiles.readOrDefaults(repository, around, { mayPost });
  if ('problem' in reading) return { kind: 'paused', reason: reading.problem };
  const { settings } = reading;
  const { subject: node, defaultBranchRef: trunk } = around;
  if (!node) return { kind: 'gone' };
  if (!trunk) return { kind: 'paused', reason: 'The repository has no commits yet.' };

  const listener = question.listenerFor(settings);
  const isIssue = node.__typename === 'Issue';
  if (!isIssue) {
    const adoptedFor = settings.publish === 'handoff' ? adoptedIssueOf(node) : undefined;
    const issue = issueOf(node, listener.self) ?? adoptedFor;
    if (issue !== undefined && issue !== number) return { kind: 'part-of', number: issue };
  }
  const note = around.note ? parseNote(around.note.text, number) : undefined;
  const answered = [...(known?.posted ?? []), ...(note?.posts ?? [])].flatMap((it) => it.answers);
  const reader = { ...question, listener, settings, note, answered };
  const issue = isIssue ? await readIssue(reader, around, node) : undefined;
  const pullNumber = issue ? issue.pullNumber : number;
  const detail = pullNumber
    ? await readPull(repository, reader, settings, pullNumber, issue?.comments ?? [])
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
  const text = labelling.latest && (await readText(reader, node, timeline, labelling.latest.at));

  const status = listener.ours.find(({ key }) => isStatusKey(key));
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
        changedUnseen: issue?.changedUnseen ?? false,
        comments: issue?.comments ?? [],
      },
      pull: detail?.pull,
      attempt,
      firstLabelledAt: labelling.firstAt,
      labelled: labelling.standing,
      evolveLabelled: evolve.standing,
      closedSinceAttempt: (issue?.lastClosed ?? 0) > (attempt?.at ?? Infinity),
      competingPulls: issue?.competingPulls ?? [],
      strangersPulls: issue?.strangersPulls ?? [],
      freeBranch: issue?.freeBranch ?? branchName(number),
      posted,
      hold: attempt && holdIn(posted, attempt.id),
      status: status && { commentId: status.commentId, body: status.body },
      note,
      lagging: text === 'lagging' || labelling.lagging || (detail?.lagging ?? false),
      unread: lists.unread,
      fingerprint: fingerprintOf(settings, node.updatedAt, detail?.facts),
    },
  };
}
