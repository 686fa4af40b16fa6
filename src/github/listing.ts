import type { ProbotOctokit } from 'probot';
import { unlessMissing, type Connection } from './connection.js';

export interface Listed {
  id: number;
  node_id: string;
  name: string;
  full_name: string;
  owner: { login: string };
  clone_url?: string;
  private: boolean;
  fork: boolean;
  visibility?: string;
  archived?: boolean;
  disabled?: boolean;
}

const PAGE_SIZE = 100;

/** The repositories of one account that an installation or a token can reach. */
export async function reachable(
  kind: string,
  owner: string,
  connection: Connection,
): Promise<Listed[]> {
  if (kind === 'app') {
    return everyPage(connection, async ({ rest }, page) => {
      const { data, headers } = await rest.apps.listReposAccessibleToInstallation(page);
      return { data: data.repositories, headers };
    });
  }
  const ofOrganisation = await unlessMissing(
    everyPage(connection, ({ rest }, page) => rest.repos.listForOrg({ org: owner, ...page })),
  );
  if (ofOrganisation) return ofOrganisation;
  // A person's own list shows only public repositories, even to that person.
  const [open, affiliated] = await Promise.all([
    everyPage(connection, ({ rest }, page) => rest.repos.listForUser({ username: owner, ...page })),
    everyPage(connection, ({ rest }, page) =>
      rest.repos.listForAuthenticatedUser({ affiliation: 'owner,collaborator', ...page }),
    ),
  ]);
  const hidden = affiliated.filter((it) => it.private && it.owner.login.toLowerCase() === owner);
  return [...open, ...hidden];
}

/** Asks for the page after a full one too, since a 304 repeats a `link` header that may be stale. */
export async function everyPage<T>(
  connection: Connection,
  list: (
    octokit: ProbotOctokit,
    page: { page: number; per_page: number },
  ) => Promise<{ data: T[]; headers: { link?: string } }>,
): Promise<T[]> {
  const all: T[] = [];
  for (let page = 1; ; page++) {
    const { data, headers } = await connection.read((octokit) =>
      list(octokit, { page, per_page: PAGE_SIZE }),
    );
    all.push(...data);
    if (data.length < PAGE_SIZE && !headers.link?.includes('rel="next"')) return all;
  }
}
