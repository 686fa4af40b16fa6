import type {
  Iteration,
  LoopOutcome,
  CandidateAccount,
  Outcome,
  TournamentEnding,
} from '../../refine/outcome.js';
import { dollars } from '../../text/dollars.js';
import { fit, inert, wrap, type Look } from './layout.js';

interface Row {
  name: string;
  result: string;
  costUsd: number;
  highlight?: boolean;
}

const ITERATION_RESULTS: Record<Iteration['result'], string> = {
  done: 'Done',
  verified: 'Verify passed',
  'failed-verify': 'Verify failed',
  failed: 'Failed',
  unfinished: 'Interrupted',
};

const LOOP_ENDINGS: Record<LoopOutcome['ending'], string> = {
  finished: '',
  verified: '',
  'out-of-budget': 'Stopped: the budget is spent.',
  unavailable: 'Stopped, since the next iteration would fail in the same way.',
  stopped: 'Interrupted.',
};

export function loopSummary({ ending, iterations, costUsd }: LoopOutcome, look: Look): string[] {
  const rows = iterations.map(({ result, reason, costUsd }, index) => ({
    name: String(index + 1),
    result: ITERATION_RESULTS[result] + (result === 'failed' ? `: ${reason}` : ''),
    costUsd,
    highlight: result === 'verified',
  }));
  return [...table('Iteration', rows, costUsd, look), ...paragraph(LOOP_ENDINGS[ending], look)];
}

export function tournamentSummary(outcome: Outcome, look: Look): string[] {
  const rows = outcome.rounds.flatMap(({ number, candidates, matches, judgingUsd }): Row[] => [
    ...candidates.map(candidateRow),
    ...(matches.length > 0
      ? [{ name: '', result: `Judging round ${number}`, costUsd: judgingUsd }]
      : []),
  ]);
  return [
    ...table('Candidate', rows, outcome.costUsd, look),
    ...paragraph(whyItEnded(outcome.ending), look),
    ...whatToTake(outcome, look),
  ];
}

function candidateRow({ name, result, reason, costUsd }: CandidateAccount): Row {
  const highlight = result === 'winner';
  return { name, result: reason || (highlight ? 'Winner' : 'Unfinished'), costUsd, highlight };
}

function whyItEnded(ending: TournamentEnding): string {
  switch (ending.kind) {
    case 'finished':
      return '';
    case 'out-of-patience':
      return 'Stopped early: the last rounds brought no new winner.';
    case 'out-of-budget':
      return 'Stopped early: the budget does not cover another round.';
    case 'stopped':
      return 'Interrupted.';
    case 'unavailable':
      return `Stopped early: ${ending.reason}`;
    case 'failed':
      return `There is no first implementation to improve on. ${ending.reason}`;
  }
}

/** Branches and commands are never wrapped, so that they can be copied. */
function whatToTake({ ending, winner, salvaged }: Outcome, look: Look): string[] {
  const { width, colors } = look;
  if (!winner) return salvaged ? ['', `Its unfinished work is on ${inert(salvaged)}`] : [];
  const interrupted = ending.kind === 'stopped' || ending.kind === 'unavailable';
  const branch = inert(winner.branch);
  const warnings = winner.failing?.map((command) => `It fails \`${command}\`.`) ?? [
    'It has not been verified.',
  ];
  return [
    '',
    `${interrupted ? 'Best so far' : 'Winner'}: ${colors.bold(branch)}`,
    `  ${fit(`${winner.commit.slice(0, 7)} ${winner.message.split('\n')[0]}`, width - 2)}`,
    ...warnings.flatMap((warning) => wrap(`  ${warning}`, width)).map(colors.red),
    `To read it:  git show ${branch}`,
    `To merge it: git merge ${branch}`,
  ];
}

function table(kind: string, rows: Row[], totalUsd: number, { width, colors }: Look): string[] {
  if (rows.length === 0) return [];
  const total = dollars(totalUsd);
  const costWidth = Math.max(total.length, '<$0.01'.length);
  const line = (name: string, cost: string, result: string) => {
    const start = `${fit(name, kind.length).padEnd(kind.length)}  ${cost.padStart(costWidth)}  `;
    return (start + fit(result, width - start.length)).trimEnd();
  };
  return [
    '',
    colors.bold(line(kind, 'Cost', 'Result')),
    ...rows.map(({ name, result, costUsd, highlight }) =>
      (highlight ? colors.green : String)(line(name, dollars(costUsd), result)),
    ),
    colors.bold(line('Total', total, '')),
  ];
}

function paragraph(text: string, { width }: Look): string[] {
  return text ? ['', ...wrap(text, width)] : [];
}
