import type { ZodType } from 'zod';
import type { Ending } from '../agent/agent.js';
import { paragraphs, type Brief } from '../agent/prompts/parts.js';
import { situation } from '../agent/prompts/situation.js';
import type { Snapshot } from '../core/snapshot.js';
import { whyUnfinished } from '../refine/steps.js';
import type { Change, Result } from '../core/record.js';
import { dollars } from '../text/dollars.js';
import { labelAgain } from './holds.js';
import { readNote } from './notes.js';
import { budgetLeft } from './paid-agent.js';
import { say } from './say.js';
import type { Context } from './task.js';
import { handsOff } from './view.js';
import { Workbench } from './workbench.js';

/** Failed runs, and runs of any ending, after which a change is given up. */
const MAX_FAILURES = 2;
const MAX_RUNS = 6;
export const MAX_PROMPT_CHARACTERS = 500_000;

/** What a task wants of the agent. `makeChange` does the rest. */
export interface Assignment<Answer> extends Pick<Change, 'task' | 'topic' | 'answers'> {
  /** Called with the worktree at the change's base. A result makes the agent needless. */
  prepare?(bench: Workbench, change: Based): Soon<Result | void>;
  ask(bench: Workbench, change: Based): Soon<{ prompt: string; schema: ZodType<Answer> }>;
  /** Turns the answer into what is to be published, if anything is. */
  accept(answer: Answer, bench: Workbench, change: Based): Soon<Result | void>;
}

type Soon<T> = T | Promise<T>;
type Based = Change & { base: string };

/** Has the agent make a change, or carry on with the one that it was making. */
export function makeChange<Answer>(context: Context, assignment: Assignment<Answer>) {
  const { item, services, snapshot } = context;
  const { task, topic, answers } = assignment;
  return Workbench.use(context, async (bench) => {
    const counts = { runs: 0, failures: 0, repairs: 0 };
    item.change = {
      task,
      ...counts,
      ...item.change,
      stage: 'working',
      result: undefined,
      topic,
      answers,
    };
    if (item.change.runs >= MAX_RUNS) return fail(item.change, `${MAX_RUNS} runs did not finish.`);
    if (item.change.head) {
      // Since these commits were collected, the worktree may have been at the baseline, or lost.
      const problem = await bench.moveTo(item.change.head);
      if (problem) return fail(item.change, problem, true);
      item.change.head = undefined;
    }
    const standing = item.change.base ? await bench.inspect() : undefined;
    const unfinished = !!standing && !(standing.clean && standing.head === item.change.base);
    const change = unfinished
      ? (item.change as Based)
      : await start(bench, item.change, assignment);
    if (!change || change.result) return;

    const { prompt, schema } = await assignment.ask(bench, change);
    if (prompt.length > MAX_PROMPT_CHARACTERS) {
      return fail(change, `The text is over the limit of ${MAX_PROMPT_CHARACTERS} characters.`);
    }
    const background = snapshot.pull && { ...briefOf(snapshot), trunk: snapshot.trunk.branch };
    const inFull = (resumed: boolean) =>
      paragraphs(
        prompt,
        situation({ ...change, unfinished, background: resumed ? undefined : background }),
      );
    const unusable = services.baselines.unusable(bench, await bench.verifyCommands());
    const appendSystemPrompt = await bench.rules(unusable);
    const wholeBudget = budgetLeft(context) > services.settings.runBudget;
    const ending = await bench.converse(inFull, { schema, appendSystemPrompt }, change, 'runs');
    if (ending.kind !== 'finished') return unfinishedRun(context, change, ending, wholeBudget);
    const result = await assignment.accept(ending.answer, bench, change);
    if (result) Object.assign(change, { result, stage: 'finished', setback: undefined });
  });
}

export function briefOf({ subject }: Snapshot): Brief {
  return {
    kind: subject.kind,
    number: subject.number,
    text: subject.text,
    comments: subject.comments,
  };
}

export function fail(change: Change, text: string, keep = false): void {
  change.problem = { text, keep };
}

/** Sends a change back to the agent with the reason, unless that has been tried enough. */
export function setBack(change: Change, reason: string): void {
  Object.assign(change, { stage: 'working', result: undefined, setback: reason });
  if (++change.failures >= MAX_FAILURES) fail(change, reason);
}

/** Puts the worktree where the change starts from, as things stand now. */
async function start<Answer>(bench: Workbench, change: Change, assignment: Assignment<Answer>) {
  const { origin, context } = bench;
  const { snapshot, services } = context;
  change.base = change.merge = undefined;
  const trunk = await origin.trunk();
  const onto = snapshot.pull && (await origin.pullHead());
  const base = onto ? await unadoptedHead(bench, onto) : trunk;
  const [problem, commands] = await Promise.all([bench.moveTo(base), bench.verifyCommands()]);
  if (problem) return fail(change, problem);

  const forked =
    onto && (await origin.mirror.git.attempt(['merge-base', trunk, base])).stdout.trim();
  const baseline = forked || base;
  const untried = services.baselines.untried(bench, commands);
  if (untried.length > 0) {
    await services.baselines.failingAt(bench, baseline, untried);
    await bench.workspace.worktree.reset(base);
  }
  await bench.workspace.showTrunk({ ...snapshot.trunk, commit: trunk });
  const prepared: Based = { ...change, base, onto, baseline };
  const result = await assignment.prepare?.(bench, prepared);
  return Object.assign(change, prepared, result && { result, stage: 'finished' }) as Based;
}

/** In a handoff, new work goes on top of what still waits to be adopted. */
async function unadoptedHead({ context, origin }: Workbench, pullHead: string): Promise<string> {
  if (!handsOff(context.snapshot)) return pullHead;
  const last = (await readNote(context, origin)).note?.changes.at(-1);
  return last?.onto === pullHead ? last.head : pullHead;
}

function unfinishedRun(
  context: Context,
  change: Change,
  ending: Exclude<Ending<unknown>, { kind: 'finished' }>,
  wholeBudget: boolean,
): void {
  const { item, services } = context;
  const { runBudget, label } = services.settings;
  if (ending.kind === 'stopped' || ending.kind === 'unavailable') return;
  if (ending.kind !== 'over-budget') {
    // Whatever went wrong may lie in the conversation itself.
    item.session = undefined;
    if (item.pull) setBack(change, whyUnfinished(ending));
    else fail(change, whyUnfinished(ending));
  } else if (wholeBudget) {
    // With less, the or the day's cap is what it met, and `decide` sees that.
    say(context, 'run-cap', {
      text: `The run reached its budget of ${dollars(runBudget)} before it finished. The work so far is kept. To go on from there, ${labelAgain(label)}.`,
    });
  }
}
