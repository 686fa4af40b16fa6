import { LRUCache } from 'lru-cache';
import { statusOf, wordsOf } from './connection.js';
import { routeOf, type Repository, type Self } from './repository.js';

/** Null is a deleted user. */
export type Actor = { __typename: string; login: string } | null;
export const ACTOR = '{ __typename login }';

export type Trusts = (actor: Actor) => Promise<boolean>;

const REMEMBERED_MS = 60_000;

export const isBot = (actor: Actor) => actor?.__typename === 'Bot';

export function isSelf(actor: Actor, self: Self): boolean {
  return actor?.login === self.login && isBot(actor) === self.bot;
}

/** Says who may steer: people with write access, and whoever the host has named. */
export class Trust {
  private readonly answers = new LRUCache<string, { at: number; writes: Promise<boolean> }>({
    max: 5000,
  });

  constructor(
    private readonly named: string[],
    private readonly now: () => number,
  ) {}

  /** Throws if GitHub cannot say, which is neither a yes nor a no. */
  async allows(repository: Repository, actor: Actor): Promise<boolean> {
    if (!actor) return false;
    const login = actor.login.toLowerCase();
    // A bot may have the same name as a person, so only `name[bot]` names it.
    if (isBot(actor)) return this.named.includes(`${login}[bot]`);
    if (this.named.includes(login)) return true;

    const key = `${repository.id}/${login}`;
    let answer = this.answers.get(key);
    if (!answer || this.now() - answer.at >= REMEMBERED_MS) {
      answer = { at: this.now(), writes: canWrite(repository, actor.login) };
      this.answers.set(key, answer);
      answer.writes.catch(() => this.answers.delete(key));
    }
    return answer.writes;
  }
}

async function canWrite(repository: Repository, username: string): Promise<boolean> {
  try {
    const { data } = await repository.connection.read(({ rest }) =>
      rest.repos.getCollaboratorPermissionLevel({ ...routeOf(repository), username }),
    );
    return ['admin', 'write'].includes(data.permission);
  } catch (error) {
    // A plain "Not Found" is also what GitHub says when it hides the repository from us.
    if (statusOf(error) === 404 && /is not a user/.test(wordsOf(error))) return false;
    throw error;
  }
}
