import { NO_ANSWER, type Agent } from '../agent/agent.js';
import { callAgent, whyUnfinished } from '../agent/call.js';
import type { Candidate, Committed, Loss } from '../core/tournament.js';
import type { Built, Pipeline } from '../pipeline/pipeline.js';
import { commitMessage } from '../text/commit-message.js';
import type { Bracket } from './bracket.js';
import { eventsOf } from './events.js';
import type { SystemPrompts } from './options.js';
import { changeSchema } from './prompts.js';
import { unlessStopped } from './waiting.js';

export interface Brief extends SystemPrompts {
  prompt: string;
  budgetUsd: number;
  /** The candidate to improve on. The first implementation has none. */
  incumbent?: Committed;
}

/** Takes a candidate on from wherever it stands, until it is committed and checked or has lost. */
export async function build(bracket: Bracket, candidate: Candidate, brief: Brief): Promise<void> {
  const { options } = bracket;
  const { name, branch } = candidate;
  if (candidate.lost || candidate.failing || bracket.interruption) return;
  const pipeline = options.pipeline.with({
    branch,
    onEvent: eventsOf(options.onEvent, name, branch),
  });
  if (!candidate.commit) {
    const built = await unlessStopped(options, write(bracket, candidate, pipeline, brief));
    if (built) await admit(bracket, candidate, built, brief);
    await bracket.save();
    // Work that is paid for and not yet committed exists only in its worktree.
    const isSafe = candidate.commit ?? candidate.lost ?? !candidate.message;
    if (isSafe) await pipeline.erase(changeOf(bracket, candidate, brief));
  }
  if (!candidate.commit || !candidate.message || candidate.lost) return;

  const results = await unlessStopped(options, pipeline.check(candidate.commit));
  if (!results) return;
  candidate.failing = results.flatMap(({ passed, command, output }) =>
    passed ? [] : { command, output },
  );
  const excused = brief.incumbent?.failing ?? candidate.failing;
  const broken = candidate.failing.find(
    ({ command }) => !excused.some((old) => old.command === command),
  );
  if (broken) {
    eliminate(bracket, candidate, {
      kind: 'failed-verify',
      reason: `It broke \`${broken.command}\``,
    });
  }
  await bracket.save();
}

function changeOf({ options }: Bracket, { name }: Candidate, { incumbent }: Brief) {
  return { commit: incumbent?.commit ?? options.base, worktree: `candidates/${name}` };
}

/** Has the agent write the candidate, as one commit on top of the base. */
async function write(bracket: Bracket, candidate: Candidate, pipeline: Pipeline, brief: Brief) {
  const { base, take } = bracket.options;
  const change = changeOf(bracket, candidate, brief);
  const wanted = (message: string) => ({ take, message, base, squash: true });
  if (candidate.message) {
    // Its call ended just before its process did, so the work is still in its worktree.
    const built = await pipeline.collect(change, wanted(candidate.message));
    if (built.kind !== 'rejected') return built;
    delete candidate.message;
  }
  return pipeline.write(change, async (agent, { cwd, setupFailure }) => {
    if (setupFailure) {
      const reason = `Setup failed: \`${setupFailure.command}\``;
      return void eliminate(bracket, candidate, { kind: 'failed', reason });
    }
    const message = await ask(bracket, candidate, agent, { ...brief, cwd });
    return message === undefined ? undefined : wanted(message);
  });
}

/** Returns the commit message, if there is work to keep. */
async function ask(
  bracket: Bracket,
  candidate: Candidate,
  agent: Agent,
  brief: Brief & { cwd: string },
) {
  const { task, signal, onEvent, save } = bracket.options;
  const { incumbent, ...request } = brief;
  const { ending, costUsd } = await callAgent(agent, {
    ...request,
    schema: changeSchema,
    signal,
    onEvent: eventsOf(onEvent, candidate.name, candidate.branch),
  });
  candidate.costUsd += costUsd;
  if (ending.kind === 'finished') {
    candidate.message = commitMessage(ending.answer);
  } else if (ending.kind === 'failed' && ending.reason === NO_ANSWER) {
    // Finished work is not thrown away for want of a commit message.
    candidate.message = incumbent?.message ?? messageFrom(task);
  } else if (!bracket.interruptedBy(ending)) {
    const kind = ending.kind === 'over-budget' ? ending.kind : 'failed';
    eliminate(bracket, candidate, { kind, reason: whyUnfinished(ending) });
  }
  await bracket.save();
  // If nothing will resume this, and there is no other candidate, what there is goes on a branch.
  const salvage = !incumbent && !save;
  return candidate.message ?? (salvage ? messageFrom(`Unfinished: ${task.trim()}`) : undefined);
}

/** Puts the commit on the candidate's branch, unless there is nothing in it to judge. */
async function admit(bracket: Bracket, candidate: Candidate, built: Built, { incumbent }: Brief) {
  const { base } = bracket.options;
  const lose = (kind: Loss['kind'], reason: string) =>
    candidate.message && eliminate(bracket, candidate, { kind, reason });
  if (built.kind !== 'built') return lose('failed', built.reason);
  const commits = [built.head, incumbent?.commit ?? base].map((commit) => `${commit}^{tree}`);
  const [tree, before] = (await bracket.git(['rev-parse', ...commits])).split('\n');
  if (tree === before) return lose('unchanged', 'It changed nothing');
  if (built.head === base) return lose('unchanged', 'It undid the whole change');
  candidate.leftOut = built.leftOut;
  await bracket.keep(candidate, built.head);
}

function messageFrom(task: string): string {
  const [subject = ''] = task.trim().split('\n', 1);
  return commitMessage({ subject });
}

function eliminate({ options }: Bracket, candidate: Candidate, loss: Loss): void {
  candidate.lost = loss;
  options.onEvent({ type: 'eliminated', actor: candidate.name, loss });
}
