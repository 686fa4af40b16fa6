import { hash } from 'node:crypto';
import { posix } from 'node:path';
import { ActionError } from '../core/failures.js';
import type { Address, Mirror } from '../git/mirror.js';
import { submodulesOf, type Submodule } from '../git/submodules.js';
import { tokenForAddress } from '../github/read-token.js';
import type { Nested } from '../jobs/job.js';
import type { Context } from './context.js';

const MAX_SUBMODULES = 300;

/**
 * Brings a commit's submodules into the mirror, where jobs find them with no token and no network.
 * An agent or a stranger can edit `.gitmodules`, so only an address that the default branch names is
 * tried with a token, or on a host other than GitHub.
 */
export class Submodules {
  private readonly byCommit = new Map<string, Promise<{ present: Nested[]; absent: string[] }>>();

  constructor(
    private readonly context: Context,
    private readonly mirror: Mirror,
    private readonly trunk: string,
  ) {}

  /** Parents come first. `absent` has the paths of those that could not be fetched. */
  at(commit: string) {
    const found = this.byCommit.get(commit) ?? this.gather(commit);
    this.byCommit.set(commit, found);
    return found;
  }

  private async gather(top: string) {
    const { git } = this.mirror;
    const { cloneUrl } = this.context.repository;
    const present: Nested[] = [];
    const absent: string[] = [];
    const holders = [
      { folder: '.', commit: top, url: cloneUrl, vouched: this.trunk as string | undefined },
    ];
    for (const { folder, commit, url, vouched } of holders) {
      const submodules = await submodulesOf(git, commit, url);
      if (submodules.length === 0) continue;
      const named =
        vouched === commit ? submodules : vouched ? await submodulesOf(git, vouched, url) : [];
      for (const submodule of submodules) {
        const path = posix.join(folder, submodule.path);
        const onTrunk = named.find((each) => each.url === submodule.url);
        const fetched =
          holders.length <= MAX_SUBMODULES && (await this.fetch(submodule, !!onTrunk));
        if (!fetched) {
          absent.push(path);
          continue;
        }
        present.push({ ...submodule, url: fetched, holder: folder });
        holders.push({
          folder: path,
          commit: submodule.commit,
          url: fetched,
          vouched: onTrunk?.commit,
        });
      }
    }
    return { present, absent };
  }

  /** Returns the address if the commit is now in the mirror. */
  private async fetch({ url, commit }: Submodule, isVouched: boolean): Promise<string | undefined> {
    const { repository, log } = this.context;
    if (!url) return undefined;
    const onGitHub = new URL(url).origin === new URL(repository.cloneUrl).origin;
    if (!onGitHub && !isVouched) return undefined;
    if (await this.mirror.has(commit)) return url;

    const from = (address: Address) =>
      this.mirror
        .fetch(address, commit, `refs/submodules/${hash('sha256', url)}`)
        .catch((error: unknown) => {
          // GitHub's outage is waited out like any other. A third party's must not stop the work.
          if (!(error instanceof ActionError) || error.kind === 'host') throw error;
          if (onGitHub && error.kind !== 'refused' && !/Username|prompts/.test(error.message))
            throw error;
          log.debug({ err: error }, `Could not fetch the submodule ${url}`);
        });
    if (await from({ url })) return url;
    const token = isVouched && (await tokenForAddress(repository, url));
    return token && (await from({ url, token: () => Promise.resolve(token) })) ? url : undefined;
  }
}
