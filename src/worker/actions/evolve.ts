import { describe } from '../../agent/prompts/parts.js';
import type { ActionOf } from '../../core/decision.js';
import { ActionError } from '../../core/failures.js';
import type { Progress } from '../../core/tournament.js';
import { hasCommit } from '../../git/git.js';
import type { Pipeline } from '../../pipeline/pipeline.js';
import { refsOf } from '../../publish/remote.js';
import { folded } from '../../publish/reports.js';
import type { Outcome } from '../../refine/outcome.js';
import { runTournament } from '../../refine/tournament.js';
import { briefOf } from '../../tasks/task.js';
import { dollars } from '../../text/dollars.js';
import { inertLine } from '../../text/inert.js';
import { paragraphs } from '../../text/paragraphs.js';
import type { Context } from '../context.js';
import { budgetLeft } from '../paid-agent.js';
import { transcribe } from '../transcript.js';
import { keepIfFit, rulesOf, withPipeline } from './pipeline.js';

/** The tournament of `oompa evolve`, with the implementation as its incumbent. */
export function evolve(context: Context, { work, rounds }: ActionOf<'evolve'>): Promise<void> {
  return withPipeline(context, async (pipeline) => {
    const { item, snapshot, signal } = context;
    const { head, start, verdicts, tournament } = work;
    const useless = verdicts.flatMap(({ result, command }) =>
      result === 'passed' || result === 'failed' ? [] : command,
    );
    const saved = tournament?.state === 'under-way' ? tournament.progress : undefined;
    const outcome = await runTournament({
      // A check that fails on the base too cannot tell candidates apart. The winner gets them all.
      pipeline: pipeline.with({
        verify: pipeline.options.verify.filter((each) => !useless.includes(each)),
      }),
      take: 'all',
      branchPrefix: 'candidate',
      refPrefix: refsOf(item.number),
      task: describe(briefOf(snapshot)),
      base: start.base,
      incumbent: {
        commit: head,
        message: work.result.message,
        costUsd: item.spentUsd,
        failing: verdicts.flatMap((verdict) => (verdict.result === 'failed' ? verdict : [])),
      },
      rounds,
      challengers: snapshot.settings.evolve.challengers,
      improve: { appendSystemPrompt: await rulesOf(context, pipeline) },
      progress: saved && (await withItsCommits(pipeline, start.base, saved)),
      save: (progress) => context.emit({ type: 'tournament-saved', progress }),
      budgetLeft: () => budgetLeft(context),
      onEvent: transcribe(context),
      signal,
    });
    const { ending, winner } = outcome;
    signal.throwIfAborted();
    if (ending.kind === 'unavailable') throw new ActionError('passing', ending.reason);
    if (ending.kind === 'stopped') throw new Error('The tournament was stopped');

    const report = reportOf(outcome);
    if (!winner || winner.commit === head)
      return context.emit({ type: 'tournament-ended', report });
    const built = await pipeline.rebuild(
      winner.commit,
      { ...start, message: winner.message },
      winner.leftOut,
    );
    const fit = built.kind === 'built' ? await keepIfFit(context, built) : undefined;
    return context.emit({ type: 'tournament-ended', report: fit ? report : '', winner: fit });
  });
}

/** Under format 1 of the state, candidates' commits stayed in the workspace. */
async function withItsCommits(pipeline: Pipeline, base: string, progress: Progress) {
  const missing = async () => {
    const commits = progress.candidates.flatMap(({ commit, lost }) =>
      commit && !lost ? commit : [],
    );
    const found = await Promise.all(
      commits.map((id) => hasCommit(pipeline.options.repository.git, id)),
    );
    return commits.filter((_, index) => !found[index]);
  };
  const elsewhere = await missing();
  if (elsewhere.length === 0) return progress;
  await pipeline.recover({ commit: base }, elsewhere);
  return (await missing()).length === 0 ? progress : undefined;
}

function reportOf({ rounds, winner, ending, costUsd }: Outcome): string {
  const cell = (text: string) => inertLine(text, 300).replaceAll('|', '\\|');
  const rows = rounds.flatMap(({ number, candidates }) =>
    candidates.map(
      ({ name, result, reason }) => `| ${number} | ${name} | ${result} | ${cell(reason)} |`,
    ),
  );
  const table = ['| Round | Candidate | Result | Why |', '| --- | --- | --- | --- |', ...rows];
  const body = paragraphs(
    !!winner?.round && 'A challenger won, so the description above is of an earlier version.',
    ending.kind === 'out-of-budget' && 'The budget ran out, so this is the best so far.',
    table.slice(0, 60).join('\n'),
  );
  return folded(`Tournament: ${rounds.length - 1} round(s), ${dollars(costUsd)}`, body);
}
