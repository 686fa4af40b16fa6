import { paragraphs } from '../../agent/prompts/parts.js';
import { statusOf } from '../../github/connection.js';
import type { Change, Reply, Result } from '../../core/record.js';
import { inertLine } from '../../text/inert.js';
import { pullBody } from '../../text/pull-body.js';
import { checksAccount, short } from '../accounts.js';
import { fail } from '../change.js';
import { writeNote } from '../notes.js';
import { Origin } from '../origin.js';
import { once, say } from '../say.js';
import type { Context, Task } from '../task.js';
import { handsOff, keyFor } from '../view.js';
import { withResult } from './repair.js';

type Proposal = NonNullable<Result['proposal']>;

/** Tells of commits that are already pushed: in a new pull request, in replies, or in the note. */
export const announce: Task<Change> = {
  name: 'announce',
  async perform(context, change) {
    const { item, snapshot } = context;
    const { base = '', head = '', onto, result } = change;
    const origin = await Origin.of(context);
    const proposal = result?.proposal && (await describe(context, origin, change, result.proposal));
    if (!proposal) queueReplies(context, change);
    if (handsOff(snapshot) && head !== base) {
      const key = `${keyFor(item, change.topic)}:${short(head)}`;
      const branch = proposal && item.branch;
      await writeNote(context, origin, { key, base, head, onto, branch, proposal });
      if (proposal) item.phase = 'handed-off';
    } else if (proposal && !(await open(context, change, proposal))) {
      return;
    }
    item.change = undefined;
  },
};

async function describe(context: Context, origin: Origin, change: Change, proposal: Proposal) {
  const { template } = await origin.project();
  const failing = withResult(change, 'failed').length > 0;
  const report = paragraphs(
    failing && '**A check still fails, so this is not ready to merge.**',
    checksAccount(change) || 'The worker ran no checks, since the repository names none.',
    change.rounds,
  );
  const author = handsOff(context.snapshot) ? 'person' : 'bot';
  const body = pullBody({ ...proposal, issue: context.item.number, template, report, author });
  return { title: inertLine(proposal.title), body };
}

async function open(context: Context, change: Change, text: { title: string; body: string }) {
  const { item, snapshot, repository, services } = context;
  const draft = withResult(change, 'failed').length > 0;
  const pull = { ...text, head: item.branch, base: snapshot.trunk.branch, draft };
  const triedBefore = 'pull' in item.doubts;
  try {
    item.pull = await once(context, 'pull', () => services.github.openPull(repository, pull));
  } catch (error) {
    // If it says that one exists, that may be ours, and the next snapshot shows it.
    if (statusOf(error) !== 422 || triedBefore) throw error;
    fail(
      change,
      `GitHub would not open a pull request from \`${item.branch}\`: ${String(error)}`,
      true,
    );
    return false;
  }
  item.phase = 'pr-open';
  return true;
}

function queueReplies(context: Context, change: Change): void {
  const changed = change.head !== change.base;
  const draft = handsOff(context.snapshot);
  // An adopted commit gets a new name, so a draft names none.
  const commit = draft
    ? ''
    : `${changed ? 'Pushed in' : 'This is already in'} ${short(change.head)}.`;
  const present = changed || change.replayed;
  const replies: Reply[] = [...(change.result?.replies ?? [])];
  if (changed && !replies.some(({ claimsChange }) => claimsChange)) {
    const text = 'I made a change while reading this feedback.';
    replies.push({ topic: change.topic, answers: [], text, claimsChange: true });
  }
  const reporter = replies.find(({ claimsChange }) => claimsChange);
  const spoken = replies.filter(({ text }) => text);
  // So that GitHub, and not only the state, shows that these were dealt with.
  const unspoken = replies.filter(({ text }) => !text).flatMap(({ answers }) => answers);
  for (const reply of spoken.length > 0 ? spoken : replies) {
    const { topic, claimsChange, replyTo, url } = reply;
    const text =
      reply.text &&
      paragraphs(
        !replyTo && !draft && url && `In reply to ${url}`,
        claimsChange && !present
          ? 'I set out to change the code for this, but the run made no change, so nothing was pushed.'
          : reply.text,
        claimsChange && present && commit,
        reply === reporter && checksAccount(change),
      );
    const answers = reply === spoken[0] ? [...reply.answers, ...unspoken] : reply.answers;
    say(context, topic, { text, answers, replyTo, url, draft });
  }
}
