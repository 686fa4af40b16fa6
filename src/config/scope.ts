import { refuse } from './values.js';

/** A repository as it was written: `name`, `*`, `owner/name` or a URL. */
export interface RepositoryName {
  owner?: string;
  name: string;
}

const HOST = /^(?:[a-z]+:\/\/[^/]+\/|git@[^:]+:|(?:www\.)?github\.com\/)/i;
const OWNER = /^[a-z\d][\w-]*$/i;

export function ownerName(text: string): string {
  const name = text.replace(HOST, '').replace(/^@|^orgs\/|\/$/g, '');
  return OWNER.test(name) ? name : refuse(text, 'the name of an account, such as acme');
}

export function repositoryName(text: string): RepositoryName {
  const isUrl = HOST.test(text);
  const parts = text
    .replace(HOST, '')
    .replace(/[?#].*/, '')
    .split('/');
  const [owner, name = ''] = parts.length === 1 && !isUrl ? [undefined, ...parts] : parts;
  const isValid =
    /^(?:[\w.-]+|\*)$/.test(name) && OWNER.test(owner ?? 'any') && (isUrl || !parts[2]);
  if (!isValid) refuse(text.replace(HOST, ''), "a repository's name, owner/name or URL");
  return { owner, name: name.replace(/\.git$/, '') };
}

/**
 * The worker serves each of `repos` in each of `owners`. A list that cannot be put that way without
 * serving something more is refused.
 */
export function scopeOf(
  givenOwners: string[],
  repositories: RepositoryName[],
): { owners: string[]; repos: string[] } {
  const owners = distinct(
    givenOwners.length > 0 ? givenOwners : repositories.flatMap(({ owner }) => owner ?? []),
  );
  const stray = repositories.find(({ owner }) => owner && !owners.some((o) => same(o, owner)));
  if (stray)
    throw new Error(`${stray.owner}/${stray.name} is not in an account that --owner names`);

  const repos = distinct(repositories.map(({ name }) => name));
  const wasNamed = (owner: string, name: string) =>
    repositories.some(
      (named) =>
        (named.owner ? same(named.owner, owner) : givenOwners.length > 0) &&
        (named.name === '*' || same(named.name, name)),
    );
  for (const owner of owners) {
    const extra = repos.find((name) => !wasNamed(owner, name));
    if (extra) {
      throw new Error(
        `each name is served in each account, which would add ${owner}/${extra}. ` +
          'Name that too, or run a worker for each account',
      );
    }
  }
  return { owners, repos: repos.includes('*') ? ['*'] : repos };
}

function same(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

function distinct(names: string[]): string[] {
  return names.filter((name, index) => names.findIndex((other) => same(other, name)) === index);
}
