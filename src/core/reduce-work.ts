import type { WorkEvent } from './events.js';
import type { Unfinished, Work, WorkAt } from './work.js';

/** Tries that were sent back, after which the work is given up. */
const MAX_FAILURES = 2;

export const NO_TRIES = { runs: 0, failures: 0, repairs: 0 };

/** The next stage of the work. An event that does not fit the stage is a fault in the worker. */
export function reduceWork(work: Work | undefined, event: WorkEvent): Work | undefined {
  if (event.type === 'work-discarded') return undefined;
  if (event.type === 'work-began') {
    const { task, topic, answers } = event;
    if (!work) return { stage: 'starting', task, topic, answers, tries: NO_TRIES };
    return { ...backToAgent(work), topic, answers };
  }
  const at = <Stage extends Work['stage']>(...stages: Stage[]) => {
    if (work && stages.includes(work.stage as Stage)) return work as WorkAt<Stage>;
    throw new Error(`The event ${event.type} does not fit work that is ${work?.stage ?? 'absent'}`);
  };

  switch (event.type) {
    case 'run-began': {
      const now = count(at('starting', 'running', 'publishing'), 1);
      const { start, from } = event;
      if (now.stage !== 'starting') return { ...now, start, from };
      return { ...now, stage: 'running', start, from, leftOut: [] };
    }
    case 'run-interrupted':
      return count(at('running', 'publishing'), -1);
    case 'run-crashed':
      return { ...at('running'), lastError: event.reason };
    case 'answered': {
      const now = at('running', 'publishing');
      const { result, take } = event;
      const from = now.from ?? now.start.base;
      const common = { ...commonOf(now), lastError: undefined };
      return { ...common, ...unfinishedOf(now), stage: 'collecting', from, result, take };
    }
    case 'done-without-agent': {
      const { start, head, result } = event;
      return committed(at('starting', 'running'), { start, head, result, leftOut: [] });
    }
    case 'collected': {
      const now = at('collecting');
      return committed(now, { ...now, head: event.head, leftOut: event.leftOut });
    }
    case 'sent-back': {
      const now = at('starting', 'running', 'collecting', 'publishing');
      const tries = { ...now.tries, failures: now.tries.failures + 1 };
      if (tries.failures >= MAX_FAILURES) return failed({ ...now, tries }, event.reason, false);
      return { ...backToAgent(now), tries, lastError: event.reason };
    }
    case 'work-failed': {
      const now = at('starting', 'running', 'collecting', 'publishing', 'reporting');
      return failed(now, event.reason, event.mendable);
    }
    case 'checked': {
      const { verdicts, touchedScripts } = event;
      return { ...at('checking'), stage: 'publishing', verdicts, touchedScripts };
    }
    case 'tournament-saved':
      return { ...at('publishing'), tournament: { state: 'under-way', progress: event.progress } };
    case 'tournament-ended': {
      const tournament = { state: 'over', report: event.report } as const;
      const now = { ...at('publishing'), tournament };
      return event.winner ? committed(now, { ...now, ...event.winner }) : now;
    }
    case 'replayed': {
      const now = at('publishing', 'reporting');
      return committed(now, { ...now, start: event.start, head: event.head }, true);
    }
    case 'delivered':
      return { ...at('publishing'), stage: 'reporting', delivery: event.delivery };
  }
}

/** A refused push is tried again as it is. Other work goes back to the agent, with what went wrong. */
export function forNextAttempt(work: WorkAt<'failed'>): Work {
  const { unpushed, reason: lastError } = work;
  if (!unpushed) return { ...backToAgent(work), lastError };
  return { ...unpushed, ...commonOf(work), stage: 'publishing', lastError };
}

/** The work as the agent's next run finds it, with whatever there is to go on from. */
function backToAgent(work: Work): WorkAt<'starting' | 'running'> {
  const kept = keptOf(work);
  const common = commonOf(work);
  return kept ? { ...common, ...kept, stage: 'running' } : { ...common, stage: 'starting' };
}

function commonOf({ task, topic, answers, tries, lastError, tournament }: Work) {
  return { task, topic, answers, tries, lastError, tournament };
}

function unfinishedOf({ start, head, from, leftOut }: Unfinished): Unfinished {
  return { start, head, from, leftOut };
}

export function keptOf(work: Work): Unfinished | undefined {
  if (work.stage === 'starting') return undefined;
  return work.stage === 'failed' ? work.kept : unfinishedOf(work);
}

/** A run on commits that have been checked is a repair. */
function count<Some extends Work>(work: Some, change: number): Some {
  const kind = work.stage === 'publishing' ? 'repairs' : 'runs';
  return { ...work, tries: { ...work.tries, [kind]: work.tries[kind] + change } };
}

/** New commits are checked next. With none, there is only the report to make. */
function committed(
  work: Work,
  {
    start,
    head,
    result,
    leftOut,
  }: Pick<WorkAt<'checking'>, 'start' | 'head' | 'result' | 'leftOut'>,
  replayed = false,
): Work {
  const next = { ...commonOf(work), start, head, result, leftOut, replayed };
  if (head !== start.base) return { ...next, stage: 'checking' };
  return { ...next, stage: 'reporting', verdicts: [], touchedScripts: [], delivery: 'nothing' };
}

function failed(work: Work, reason: string, mendable: boolean): Work {
  const unpushed = mendable && work.stage === 'publishing' ? work : undefined;
  return { ...commonOf(work), stage: 'failed', reason, mendable, kept: keptOf(work), unpushed };
}
