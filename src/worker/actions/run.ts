import { repairPrompt } from '../../agent/prompts/repair.js';
import { aboutSubmodules } from '../../agent/prompts/submodules.js';
import type { ActionOf } from '../../core/decision.js';
import { ActionError } from '../../core/failures.js';
import { keptOf } from '../../core/reduce-work.js';
import { commentOn, nextTopic } from '../../core/view.js';
import type { Result, Start, Take, Work } from '../../core/work.js';
import { mergeBase } from '../../git/git.js';
import type { Pipeline } from '../../pipeline/pipeline.js';
import { publisherFor } from '../../publish/index.js';
import { tail } from '../../publish/reports.js';
import { MAX_PROMPT_CHARACTERS, type Run, type Task } from '../../tasks/task.js';
import { inStyle, typeFor } from '../../text/commit-style.js';
import { codeSpan } from '../../text/inert.js';
import { paragraphs } from '../../text/paragraphs.js';
import type { Context } from '../context.js';
import { converse, noteUnfinished } from './converse.js';
import { baseOf, keepIfFit, recordCommits, withPipeline } from './pipeline.js';

/** Has the agent do a task, or carry on with the one that it was doing. */
export async function run(context: Context, { assignment }: ActionOf<'run'>): Promise<void> {
  context.emitUnsaved({ type: 'work-began', ...assignment });
  await withPipeline(context, async (pipeline) => {
    const { work } = context.item;
    if (!work) return;
    const { task, facts } = await briefing(context, work);
    const kept = keptOf(work);
    // Commits that were sent back stay on their base. Anything else starts from things as they are.
    const start = kept?.head ? kept.start : await locate(context, pipeline, task);
    const merge = kept?.head ? undefined : start.merging;
    const conflicts = merge
      ? await mergeFirst(context, pipeline, task, facts, { ...start, merging: merge })
      : [];
    if (!conflicts) return;

    const commit = kept?.head ?? start.base;
    const prompt = paragraphs(
      await task.prompt({ ...facts, conflicts }),
      aboutSubmodules(await pipeline.options.submodules?.at(commit)),
    );
    if (prompt.length > MAX_PROMPT_CHARACTERS) {
      return fail(context, `The text is over the limit of ${MAX_PROMPT_CHARACTERS} characters.`);
    }
    await context.services.baseChecks.startAhead(pipeline, await baseOf(context, start));
    const change = {
      commit,
      resume: kept?.from,
      merge,
      leftOut: kept?.leftOut,
      continues: !!kept?.head,
    };
    const built = await pipeline.write(change, async (agent, place) => {
      const { resumed, setupFailure } = place;
      // On a pull request, or on our own commits, a broken setup may be what the agent is to mend.
      if (setupFailure && !context.item.pull && !kept?.head) {
        const { command, output } = setupFailure;
        return void (await fail(
          context,
          `The setup command ${codeSpan(command)} failed:\n\n${tail(context.redact(output))}`,
        ));
      }
      const at =
        resumed && kept?.from ? { start: kept.start, from: kept.from } : { start, from: commit };
      const ran = await converse(context, pipeline, {
        agent,
        place,
        ...at,
        prompt,
        schema: task.schema(facts),
      });
      if (ran.ending.kind !== 'finished')
        return void (await noteUnfinished(context, ran.ending, ran));

      const outcome = task.accept(ran.ending.answer, { ...facts, conflicts });
      if ('result' in outcome) return answer(context, at.start, outcome);
      const words = { text: outcome.question, answers: work.answers };
      const comment = commentOn(context, nextTopic(context, 'question'), words);
      return void (await context.emit({ type: 'held', hold: { kind: 'question' }, comment }));
    });
    await recordCommits(context, built);
  });
}

/** Hands failing checks back to the agent. A run that gives up leaves the commits as they were. */
export function repair(context: Context, { work }: ActionOf<'repair'>): Promise<void> {
  return withPipeline(context, async (pipeline) => {
    const { start, head, result: previous } = work;
    const { task, facts } = await briefing(context, work);
    const change = { commit: head, resume: work.from, leftOut: work.leftOut, continues: true };
    let gaveUp = false;
    const built = await pipeline.write(change, async (agent, place) => {
      const request = { prompt: repairPrompt(work.verdicts), schema: task.schema(facts) };
      const { ending } = await converse(context, pipeline, {
        agent,
        place,
        start,
        from: head,
        ...request,
      });
      if (ending.kind !== 'finished') return undefined;
      const outcome = task.accept(ending.answer, { ...facts, previous });
      // An answer describes the commits that it came with, so the two are replaced together.
      if ('result' in outcome) return answer(context, start, outcome);
      gaveUp = true;
      return undefined;
    });
    // The next repair would otherwise go on from what this one left half done.
    if (gaveUp) await pipeline.erase(change);
    await recordCommits(context, built);
  });
}

/** Takes the commits of a run whose job ended just after the agent had answered. */
export function collect(context: Context, { work }: ActionOf<'collect'>): Promise<void> {
  return withPipeline(context, async (pipeline) => {
    const wanted = { ...work.start, take: work.take, message: work.result.message };
    await recordCommits(context, await pipeline.collect({ commit: work.from }, wanted));
  });
}

/** The answer is saved before its commits are taken, so that it is never paid for twice. */
async function answer(
  context: Context,
  start: Start,
  { result: written, take }: { result: Result; take: Take },
) {
  const { style } = await (await context.remote()).project();
  const { proposal } = written;
  // A squash merge makes the title a subject, so it keeps the project's style too.
  const styled = (text: string) => (proposal ? inStyle(text, style, typeFor(proposal.kind)) : text);
  const result = {
    ...written,
    message: styled(written.message),
    proposal: proposal && { ...proposal, title: styled(proposal.title) },
  };
  await context.emit({ type: 'answered', result, take });
  return { ...start, take, message: result.message };
}

async function briefing(context: Context, { task: id, topic, answers }: Work) {
  const { item, snapshot, repository, github, services } = context;
  const task = services.tasks.find((each) => each.id === id);
  if (!task) throw new Error(`There is no task ${id}`);
  const { template } = await (await context.remote()).project();
  const readJobLog = (jobId: number) => github.readJobLog(repository, jobId);
  const facts: Run = { item, snapshot, topic, answers, template, conflicts: [], readJobLog };
  return { task, facts };
}

/** Where new work starts: at the default branch, or at the pull request's head. */
async function locate(context: Context, { options }: Pipeline, task: Task): Promise<Start> {
  const { pull } = context.snapshot;
  const remote = await context.remote();
  if (!pull) {
    const base = await remote.trunk();
    return { base, baseline: base };
  }
  const onto = await remote.pullHead(pull);
  if (task.needsCurrentHead && onto !== pull.head) {
    throw new ActionError('early', 'GitHub does not show the latest commit yet');
  }
  const base = await publisherFor(context).startingPoint(onto);
  const tip = options.baseBranch?.commit ?? base;
  if (task.mergesBase) return { base, onto, baseline: tip, merging: tip };
  return { base, onto, baseline: (await mergeBase(remote.mirror.git, tip, base)) ?? base };
}

/** Lets git try the merge by itself. Returns the files in conflict, if the agent is needed. */
async function mergeFirst(
  context: Context,
  pipeline: Pipeline,
  task: Task,
  facts: Run,
  start: Start & { merging: string },
): Promise<string[] | undefined> {
  const { base, merging } = start;
  const isMerged = await (await context.remote()).mirror.isAncestor(merging, base);
  const merge = isMerged ? undefined : await pipeline.merge(base, merging);
  if (!isMerged && !merge)
    return void (await fail(context, 'The branches have no history in common.'));
  if (merge?.conflicts.length) return merge.conflicts;

  const result = task.mergesBase?.(facts, merge ? 'no-conflicts' : 'nothing-to-merge');
  if (!result) return [];
  const built =
    merge && (await pipeline.rebuild(merge.ours, { ...start, message: result.message }));
  const head = built ? (await keepIfFit(context, built))?.head : base;
  if (head) await context.emit({ type: 'done-without-agent', start, head, result });
  return undefined;
}

function fail(context: Context, reason: string): Promise<void> {
  return context.emit({ type: 'work-failed', reason: context.redact(reason), mendable: false });
}
