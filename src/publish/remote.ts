import { ActionError } from '../core/failures.js';
import type { Snapshot } from '../core/snapshot.js';
import type { Address, Mirror, Move } from '../git/mirror.js';
import type { Project } from '../git/project.js';

/** The refs in the mirror that keep one item's commits. */
export const refsOf = (number: number) => `refs/items/${number}/`;

/** An item's dealings with the repository on GitHub, through the mirror. */
export class Remote {
  private readonly refs: string;

  constructor(
    readonly mirror: Mirror,
    private readonly address: Address,
    private readonly snapshot: Snapshot,
  ) {
    this.refs = refsOf(snapshot.subject.number);
  }

  /** The default branch as the snapshot saw it, or later. The tags come along. */
  async trunk(): Promise<string> {
    const { branch, commit } = this.snapshot.trunk;
    if (await this.mirror.has(commit)) return commit;
    const ref = `refs/heads/${branch}`;
    return present(ref, await this.mirror.fetch(this.address, ref, 'refs/trunk', { tags: true }));
  }

  /** The branch that the work is to be merged into. */
  async baseBranch(): Promise<{ name: string; commit: string }> {
    const { pull, trunk } = this.snapshot;
    const name = pull?.baseBranch ?? trunk.branch;
    const commit = name === trunk.branch ? await this.trunk() : await this.branch(name, 'base');
    return { name, commit: present(name, commit) };
  }

  /** Always from the default branch, since a pull request's files are anyone's. */
  async project(): Promise<Project> {
    return this.mirror.project(await this.trunk());
  }

  /** Where a branch is now. Git, unlike the API, does not lag. */
  branch(name: string, keptAs = 'pull'): Promise<string | undefined> {
    return this.mirror.fetch(this.address, `refs/heads/${name}`, this.refs + keptAs);
  }

  /** Fetches a commit that may be on no branch, and says whether GitHub still had it. */
  async commit(id: string): Promise<boolean> {
    if (await this.mirror.has(id)) return true;
    return !!(await this.mirror.fetch(this.address, id, `${this.refs}former`));
  }

  async pullHead({ number, branch, fromFork }: NonNullable<Snapshot['pull']>): Promise<string> {
    const ref = fromFork ? `refs/pull/${number}/head` : `refs/heads/${branch}`;
    return present(ref, await this.mirror.fetch(this.address, ref, `${this.refs}pull`));
  }

  /** Keeps the commits of the work under way from being pruned. */
  keep(head: string): Promise<void> {
    return this.mirror.keep(`${this.refs}work`, head);
  }

  push(move: Move) {
    return this.mirror.push(this.address, move);
  }
}

function present(name: string, commit: string | undefined): string {
  if (!commit) throw new ActionError('refused', `GitHub no longer has ${name}.`);
  return commit;
}
