import { dayOf } from '../../src/core/day.js';
import type { Played, Run } from '../support/fake-agent.js';
import type { Stage } from '../support/stage.js';
import { labellings } from './promises.js';

export const CAPS = { run: 1, issue: 4, day: 12 };

/** The provider's own record of the runs, kept apart from the worker's ledger. */
export class Bill {
  readonly faults: string[] = [];
  private readonly spent = new Map<string, number>();
  /** Feedback that a finished run has answered, with where the log stood and the item's number. */
  private readonly finished = new Map<string, { line: number; item: number }>();

  constructor(private readonly stage: Stage) {}

  /** Call it as the run starts, and its result as the run ends. */
  begin(run: Run) {
    const day = dayOf(this.stage.github.now());
    const item = Number(/jobs\/\d+-(\d+)/.exec(run.cwd)?.[1]);
    if (!(run.budgetUsd <= CAPS.run)) this.faults.push(`a run is allowed $${run.budgetUsd}`);
    const again = run.ids.filter((id) => this.finished.has(id));
    // Work that could not be published goes back to the agent, with the reason or a new base.
    const sentBack =
      run.isRepair || run.prompt.includes('What went wrong') || this.wasDropped(item, again);
    if (again.length > 0 && !sentBack)
      this.faults.push(`a finished run is paid for again: ${again}`);

    return (played: Played, alive: boolean): Played => {
      const costUsd = Math.min(played.costUsd ?? 0.4, run.budgetUsd);
      if (item) {
        this.charge(day, costUsd, CAPS.day);
        this.charge(`#${item}`, costUsd, CAPS.issue * this.attempts(item));
      }
      const line = this.stage.logs.length;
      if (alive && !played.ending) for (const id of run.ids) this.finished.set(id, { line, item });
      return { ...played, costUsd };
    };
  }

  /** A run that ended in the very instant of a kill was not yet saved. */
  killed() {
    for (const [id, { line, item }] of this.finished) {
      if (!this.wentOn(item, line)) this.finished.delete(id);
    }
  }

  /** Spend and unpublished results are in the state alone. */
  stateLost() {
    this.spent.clear();
    this.finished.clear();
  }

  /** Unpushed work goes when it does not fit on a person's push, or when they take the label off. */
  private wasDropped(item: number, ids: string[]) {
    return ids.some((id) => {
      const { line } = this.finished.get(id);
      return this.stage.logs
        .slice(line)
        .some(
          (text) => text.includes(`#${item}"`) && /does not fit|the label was taken off/.test(text),
        );
    });
  }

  private wentOn(item: number, from: number) {
    const step = new RegExp(`#${item}","action":"(collect|check|announce)"`);
    return this.stage.logs.slice(from).some((text) => step.test(text));
  }

  private attempts(item: number) {
    const { numbered, pulls } = this.stage.repo;
    const ours = pulls.filter(({ head }) => new RegExp(`^ai/issue-${item}\\b`).test(head));
    return [numbered[item - 1], ...ours].reduce((sum, each) => sum + labellings(each), 0);
  }

  private charge(name: string, usd: number, cap: number) {
    this.spent.set(name, (this.spent.get(name) ?? 0) + usd);
    if (this.spent.get(name) > cap + 1e-6) this.faults.push(`${name} has cost more than $${cap}`);
  }
}
