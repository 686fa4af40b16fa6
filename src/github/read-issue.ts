import type { Note } from '../core/note.js';
import { isQuestion } from '../core/posted.js';
import type { RepositorySettings } from '../core/settings.js';
import { issueOf, readNames, type PullStub } from './branches.js';
import { conversation } from './comments.js';
import { allOf } from './graphql.js';
import { events } from './labelling.js';
import { hearAfresh, type Hearing } from './read-discussion.js';
import { CLOSERS, type IssueNode, type RepositoryNode } from './read-subject.js';
import type { Repository } from './repository.js';

/** Anyone can open a pull request that names the issue. */
const MAX_CLOSERS = 100;

interface Question extends Hearing {
  repository: Repository;
  number: number;
  known?: { pull?: { number: number }; branch?: string };
  settings: RepositorySettings;
  note: Note | undefined;
}

/** An issue's conversation and events, and the pull requests and branches that go with it. */
export async function readIssue(question: Question, around: RepositoryNode, node: IssueNode) {
  const { repository, number, known, settings, note, listener, lists } = question;
  const { connection } = repository;
  const isEnough = ({ length }: unknown[]) => length >= MAX_CLOSERS;
  const [names, talk, timeline, closers] = await Promise.all([
    readNames(repository, number, around),
    lists.read(conversation('Issue'), node.id, node.comments),
    lists.read(events('Issue'), node.id, node.timelineItems),
    node.maybeClosers ? allOf(connection, CLOSERS, node.id, node.maybeClosers, isEnough) : [],
  ]);
  const ours = names.pulls.filter((pull) => issueOf(pull, listener.self) === number);
  if (settings.publish === 'handoff') {
    for (const pull of around.adopted.nodes) {
      if (await listener.trusts(pull.author)) ours.push(pull);
    }
  }
  const isOpen = (pull: PullStub) => pull.state === 'OPEN';
  const current = ours.find(isOpen) ?? ours.find((pull) => pull.headRefName === known?.branch);
  const pullNumber = known?.pull?.number ?? current?.number;

  const others = { competingPulls: [] as number[], strangersPulls: [] as number[] };
  for (const pull of closers) {
    const isOurs = pull.number === pullNumber || ours.some((it) => it.number === pull.number);
    if (isOurs || !isOpen(pull) || pull.repository.id !== repository.nodeId) continue;
    const trusted = await listener.trusts(pull.author);
    others[trusted ? 'competingPulls' : 'strangersPulls'].push(pull.number);
  }

  const asked = isQuestion(note?.posts.at(-1)?.text ?? '');
  const times = [talk.at(-1)?.createdAt, timeline.at(-1)?.createdAt, node.lastEditedAt];
  return {
    ...others,
    timeline,
    comments: await hearAfresh(question, () => listener.hearAll(talk, asked)),
    pullNumber,
    lastClosed: Math.max(
      ...ours.map((pull) => (isOpen(pull) ? 0 : Date.parse(pull.closedAt ?? '') || 0)),
    ),
    freeBranch: names.free,
    changedUnseen:
      node.comments.totalCount > talk.length ||
      times.every((time) => !time || Date.parse(time) < Date.parse(node.updatedAt)),
  };
}
