import { statusOf } from './connection.js';
import type { Repository } from './repository.js';

/** A token for git, for another repository on the same GitHub. Undefined if Oompa cannot read it. */
export async function tokenForAddress({ cloneUrl, connection }: Repository, address: string) {
  const { origin, pathname } = new URL(address);
  const [, owner, repo] = /([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/.exec(pathname) ?? [];
  if (origin !== new URL(cloneUrl).origin || !owner || !repo) return undefined;
  try {
    const { data } = await connection.read(({ rest }) => rest.repos.get({ owner, repo }));
    return await connection.gitToken(data.id);
  } catch (error) {
    if (statusOf(error) === 404 || statusOf(error) === 422) return undefined;
    throw error;
  }
}
