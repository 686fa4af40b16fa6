import { failingCommands } from '../refine/steps.js';
import type { Workbench } from './workbench.js';

/** How each verify command of each repository last fared with no change made, and at what commit. */
export class Baselines {
  private readonly trials = new Map<string, { commit: string; fails: boolean }>();

  /** The commands that failed when last tried, at whichever commit. Good enough for a prompt. */
  unusable(bench: Workbench, commands: string[]): string[] {
    return commands.filter((command) => this.trials.get(nameOf(bench, command))?.fails);
  }

  untried(bench: Workbench, commands: string[]): string[] {
    return commands.filter((command) => !this.trials.has(nameOf(bench, command)));
  }

  /** A command that has passed is usable after all, whatever made it fail before. */
  passed(bench: Workbench, command: string): void {
    if (this.trials.get(nameOf(bench, command))?.fails) this.trials.delete(nameOf(bench, command));
  }

  /** The commands that fail at `commit`. It may leave the worktree there. */
  async failingAt(bench: Workbench, commit: string, commands: string[]): Promise<string[]> {
    const { worktree } = bench.workspace;
    const failing = [];
    for (const command of commands) {
      let trial = this.trials.get(nameOf(bench, command));
      if (trial?.commit !== commit) {
        await worktree.reset(commit);
        const failed = await failingCommands(bench.workshop, {}, worktree.path, [command]);
        bench.context.signal.throwIfAborted();
        trial = { commit, fails: failed?.length !== 0 };
        this.trials.set(nameOf(bench, command), trial);
      }
      if (trial.fails) failing.push(command);
    }
    return failing;
  }
}

const nameOf = ({ context }: Workbench, command: string) => `${context.repository.id} ${command}`;
