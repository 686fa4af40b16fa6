import { summaryAnswer } from '../../agent/answers.js';
import { repairPrompt } from '../../agent/prompts/mend.js';
import { paragraphs } from '../../agent/prompts/parts.js';
import { situation } from '../../agent/prompts/situation.js';
import type { Change, Verdict } from '../../core/record.js';
import { briefOf, fail } from '../change.js';
import { TURN, type Task } from '../task.js';
import { Workbench } from '../workbench.js';

export const MAX_REPAIRS = 2;

export function withResult({ verdicts = [] }: Change, wanted: Verdict['result']): Verdict[] {
  return verdicts.filter(({ result }) => result === wanted);
}

/** Hands failing checks back to the agent. A run that does not finish leaves the commits as they were. */
export const repair: Task<Change> = {
  name: 'repair',
  turn: TURN.underWay,
  paid: true,
  fresh: true,
  perform: (context, change) =>
    Workbench.use(context, async (bench) => {
      const { snapshot } = context;
      const { head = '' } = change;
      const problem = await bench.moveTo(head);
      if (problem) return fail(change, problem, true);
      const unusable = withResult(change, 'unusable').map(({ command }) => command);
      const appendSystemPrompt = await bench.rules(unusable);
      const background = { ...briefOf(snapshot), trunk: snapshot.trunk.branch };
      const prompt = (resumed: boolean) =>
        paragraphs(
          repairPrompt(withResult(change, 'failed')),
          situation({
            base: head,
            unfinished: false,
            background: resumed ? undefined : background,
          }),
        );
      const request = { schema: summaryAnswer, appendSystemPrompt };
      const ending = await bench.converse(prompt, request, change, 'repairs');
      if (ending.kind === 'finished') change.stage = 'finished';
    }),
};
