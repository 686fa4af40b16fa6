// Keeps unreviewed code from CI's secrets: before money is spent, and again before a push.
import { hash } from 'node:crypto';
import type { ActionOf, Guarded } from '../../core/decision.js';
import type { Item } from '../../core/record.js';
import { handsOff, mayPost } from '../../core/view.js';
import { labelAgain } from '../../core/waits.js';
import type { Start, WorkAt } from '../../core/work.js';
import { entriesOf, mergeBase } from '../../git/git.js';
import { isGuarded } from '../../github/environments.js';
import { codeBlock, codeSpan, inertLine, inertText } from '../../text/inert.js';
import { paragraphs } from '../../text/paragraphs.js';
import { actorOf, withEdits, type Change, type Meeting } from '../../workflows/change.js';
import { allowingLine, describeExposures, exposuresOf } from '../../workflows/exposures.js';
import { readWorkflows } from '../../workflows/files.js';
import type { Context } from '../context.js';

const MAX_LISTED = 10;

type Verdict =
  | { kind: 'clear' }
  /** The commits stand on workflows that have since been corrected, at `start`. */
  | { kind: 'outdated'; start: Start }
  /** `isOwnEdit`: the agent's own commits bring it about. */
  | { kind: 'exposed'; exposures: Meeting[]; isOwnEdit: boolean };

/** Whether an action may go ahead. If it is `exposed`, the record has been told. */
export async function guardCi(context: Context, action: Guarded): Promise<Verdict> {
  const verdict = await judge(context, action);
  const exposure = verdict.kind === 'exposed' ? exposureOf(context, verdict) : undefined;
  if (exposure ?? context.item.exposure) await context.emit({ type: 'workflows-read', exposure });
  return verdict;
}

export async function recheckWorkflows(
  context: Context,
  { before }: ActionOf<'recheck-workflows'>,
) {
  const { attempt, exposure } = context.item;
  const verdict = await guardCi(context, before);
  if (verdict.kind !== 'exposed' || !verdict.isOwnEdit || exposure?.attemptId === attempt.id)
    return;
  // A maintainer has been told, and has labelled it again in place of allowing it.
  const reason = paragraphs(
    "Your change to the workflows would hand CI's secrets to unreviewed code, which the maintainers have not allowed. Take that part out.",
    ...describeExposures(verdict.exposures, codeSpan).slice(0, MAX_LISTED),
  );
  context.emitUnsaved({ type: 'workflows-read', exposure: undefined });
  await context.emit({ type: 'sent-back', reason });
}

async function judge(context: Context, action: Guarded): Promise<Verdict> {
  const { snapshot, item, services } = context;
  const { pull } = snapshot;
  // The commits then travel under a note, whose own files have no workflow.
  if (pull && handsOff(snapshot)) return { kind: 'clear' };
  const remote = await context.remote();
  if (action.type !== 'push') {
    const id = action.type === 'run' ? action.assignment.task : action.work.task;
    const merges = !!services.tasks.find((task) => task.id === id)?.mergesBase;
    const isKnown = pull && (await remote.mirror.has(pull.head));
    const tip = pull ? (isKnown ? pull.head : await remote.pullHead(pull)) : await remote.trunk();
    const exposures = await exposuresAt(context, tip, { merges });
    return exposures.length > 0
      ? { kind: 'exposed', exposures, isOwnEdit: false }
      : { kind: 'clear' };
  }

  const { work } = action;
  // The push will find that the commits are lost, and start the work again.
  if (!(await remote.mirror.has(work.head))) return { kind: 'clear' };
  const exposures = await exposuresAt(context, work.head, { work });
  if (exposures.length === 0) return { kind: 'clear' };
  const tip = pull ? await remote.pullHead(pull) : await remote.trunk();
  const isTipClear = (await exposuresAt(context, tip, {})).length === 0;
  const { git } = remote.mirror;
  const [then, now] = [await readWorkflows(git, work.start.base), await readWorkflows(git, tip)];
  const hasChanged = JSON.stringify(then) !== JSON.stringify(now);
  if (isTipClear && hasChanged && !('push' in item.unconfirmedWrites)) {
    const start = pull ? { ...work.start, base: tip, onto: tip } : { base: tip, baseline: tip };
    return { kind: 'outdated', start };
  }
  const pushed = JSON.stringify(await readWorkflows(git, work.head));
  return { kind: 'exposed', exposures, isOwnEdit: isTipClear && pushed !== JSON.stringify(then) };
}

/** For finished `work` that ends at `commit`, or else for whatever the agent builds on it. */
async function exposuresAt(
  context: Context,
  commit: string,
  { work, merges }: { work?: WorkAt<'publishing'>; merges?: boolean },
): Promise<Meeting[]> {
  const { snapshot, item, repository, github } = context;
  const remote = await context.remote();
  const { git } = remote.mirror;
  const baseBranch = await remote.baseBranch();
  const trunk = await readWorkflows(git, await remote.trunk());
  const base = await readWorkflows(git, baseBranch.commit);
  const head = await readWorkflows(git, commit);
  if (Object.keys({ ...trunk, ...base, ...head }).length === 0) return [];

  const fork = (await mergeBase(git, baseBranch.commit, commit)) ?? baseBranch.commit;
  const forked = await readWorkflows(git, fork);
  // A pull request's filters go by its whole diff, and a push's by what it adds.
  const paths: string[] = [];
  for (const since of new Set([fork, work?.start.base ?? fork])) {
    if (since === commit) continue;
    paths.push(...entriesOf(await git(['diff-tree', '-r', '-z', '--name-only', since, commit])));
  }
  const defaultBranch = snapshot.trunk.branch;
  const change: Change = {
    repository: { fullName: repository.fullName, isFork: repository.fork, defaultBranch },
    actor: actorOf(await github.self()),
    branch: snapshot.pull?.branch ?? item.branch,
    isNewBranch: !snapshot.pull,
    pull: mayPost(snapshot)
      ? { base: baseBranch.name, isOurs: snapshot.subject.kind === 'issue' }
      : undefined,
    paths,
    isFinished: !!work,
    workflows: merges
      ? { trunk, base, forked: base, head: withEdits({ base, forked, head }) }
      : { trunk, base, forked, head },
  };
  return exposuresOf(change, {
    allowed: snapshot.settings.ciSecrets,
    isGuarded: (name, ref) => isGuarded(repository, name, { ref, defaultBranch }),
  });
}

function exposureOf(
  { snapshot, item, readAt, services }: Context,
  { exposures, isOwnEdit }: Extract<Verdict, { kind: 'exposed' }>,
): Item['exposure'] {
  const line = allowingLine(exposures, snapshot.settings.ciSecrets);
  const found = describeExposures(exposures, codeSpan);
  const more = found.length > MAX_LISTED ? [`and ${found.length - MAX_LISTED} more`] : [];
  const isStale = !isOwnEdit && exposures.some(({ isBranchCopy }) => isBranchCopy);
  const text = paragraphs(
    'I have stopped, because CI would run my code with secrets or rights to write before anyone has reviewed it:',
    [...found.slice(0, MAX_LISTED), ...more].map((each) => `- ${each}`).join('\n'),
    'If you accept that, put this line in `.github/oompa.yml` on the default branch:',
    codeBlock(line, 'yaml'),
    'Or keep the job from my branches, with its triggers, its `if`, or an environment that has reviewers. Any work so far is kept, and I will go on by myself after either change.',
    isStale &&
      "A push runs the branch's own copy of a workflow, so a correction must reach this branch too.",
    isOwnEdit &&
      `This comes of my own change to the workflows. To have me take that out, ${labelAgain(services.settings.label)}.`,
  );
  const workflows = [...new Set(exposures.map(({ workflow }) => workflow))];
  const names = workflows.slice(0, 3).map(codeSpan).join(', ');
  const topic = `ci-secrets-${hash('sha256', line + workflows.join()).slice(0, 8)}`;
  return {
    why: inertLine(
      `CI would hand secrets to unreviewed code in ${names}; ${codeSpan(line)} allows that`,
      1000,
    ),
    notice: { topic, text: inertText(text, 20_000) },
    attemptId: item.attempt.id,
    readAt,
  };
}
