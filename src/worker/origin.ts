import type { Mirror, Move, Remote } from '../git/mirror.js';
import type { Project } from '../git/project.js';
import { refOf } from './disk.js';
import type { Context } from './task.js';

/** An item's dealings with the repository on GitHub, through the mirror. */
export class Origin {
  private readonly remote: Remote;

  private constructor(
    private readonly context: Context,
    readonly mirror: Mirror,
  ) {
    const { repository, services } = context;
    this.remote = { url: repository.cloneUrl, token: () => services.github.gitToken(repository) };
  }

  static async of(context: Context): Promise<Origin> {
    return new Origin(context, await context.services.disk.mirror(context.repository.id));
  }

  /** The default branch as the snapshot saw it, or later. */
  async trunk(): Promise<string> {
    const { branch, commit } = this.context.snapshot.trunk;
    if (await this.mirror.has(commit)) return commit;
    return present(await this.mirror.fetch(this.remote, `refs/heads/${branch}`, 'refs/trunk'));
  }

  /** Always from the default branch, since a pull request's files are anyone's. */
  async project(): Promise<Project> {
    return this.mirror.project(await this.trunk());
  }

  /** Where a branch is now. Git, unlike the API, does not lag. */
  branch(name: string, keptAs: string): Promise<string | undefined> {
    return this.mirror.fetch(this.remote, `refs/heads/${name}`, refOf(this.context.item, keptAs));
  }

  async pullHead(): Promise<string> {
    const { snapshot, item } = this.context;
    const { number, branch, fromFork } = snapshot.pull ?? {};
    const ref = fromFork ? `refs/pull/${number}/head` : `refs/heads/${branch}`;
    return present(await this.mirror.fetch(this.remote, ref, refOf(item, 'pull')));
  }

  push(move: Move) {
    return this.mirror.push(this.remote, move);
  }
}

export function present(commit: string | undefined): string {
  if (!commit) throw new Error('The branch that GitHub named is no longer there');
  return commit;
}
