import { join } from 'node:path';
import { describe } from '../../agent/prompts/parts.js';
import { runTournament } from '../../refine/tournament.js';
import type { Change } from '../../core/record.js';
import { roundsAccount } from '../accounts.js';
import { briefOf, fail } from '../change.js';
import { TURN, type Task } from '../task.js';
import type { Case } from '../view.js';
import { Workbench } from '../workbench.js';
import { withResult } from './repair.js';

/** For an issue with the label, where the settings ask for none. */
const LABEL_ROUNDS = 3;

function roundsFor({ snapshot: { settings, evolveLabelled } }: Case): number {
  return settings.evolve.rounds || (evolveLabelled ? LABEL_ROUNDS : 0);
}

export function wantsTournament(known: Case, change: Change): boolean {
  const { item, snapshot } = known;
  return !item.pull && !!snapshot.subject.text && !change.rounds && roundsFor(known) > 0;
}

/** The tournament of `oompa evolve`, with the implementation as its incumbent. */
export const evolve: Task<Change> = {
  name: 'evolve',
  turn: TURN.underWay,
  fresh: true,
  perform: (context, change) =>
    Workbench.use(context, async (bench) => {
      const { item, snapshot, services } = context;
      const { base = '', head = '', result } = change;
      if (!(await bench.inspect())) change.tournament = undefined;
      const problem = await bench.moveTo(head);
      if (problem) return fail(change, problem, true);
      const unusable = withResult(change, 'unusable').map(({ command }) => command);
      const failing = withResult(change, 'failed');
      const outcome = await runTournament({
        ...bench.workshop,
        repository: bench.workspace.clone,
        folder: join(bench.directory, 'candidates'),
        branchPrefix: 'candidate',
        task: describe(briefOf(snapshot)),
        base,
        incumbent: {
          commit: head,
          message: result?.message ?? '',
          costUsd: item.spentUsd,
          failing,
        },
        setup: snapshot.settings.setup,
        verify: (await bench.verifyCommands()).filter((command) => !unusable.includes(command)),
        rounds: roundsFor(context),
        challengers: snapshot.settings.evolve.challengers,
        improve: { appendSystemPrompt: await bench.rules(unusable) },
        progress: change.tournament,
        async save(progress) {
          change.tournament = progress;
          await services.store.save();
        },
      });
      const { ending, winner } = outcome;
      if (ending.kind === 'stopped' || ending.kind === 'unavailable') return;
      if (winner && winner.commit !== head) {
        await bench.workspace.worktree.reset(winner.commit);
        change.stage = 'finished';
      }
      Object.assign(change, { tournament: undefined, rounds: roundsAccount(outcome) });
    }),
};
