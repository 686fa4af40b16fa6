import { LRUCache } from 'lru-cache';
import { statusOf, wordsOf } from './connection.js';
import { routeOf, type Repository, type Self } from './repository.js';

/** Null is a deleted user. */
export type Actor = { __typename: string; login: string } | null;
export const ACTOR = '{ __typename login }';

const REMEMBERED_MS = 60_000;

export const isBot = (actor: Actor) => actor?.__typename === 'Bot';

export function isSelf(actor: Actor, self: Self): boolean {
  return actor?.login === self.login && isBot(actor) === self.bot;
}

/** GitHub shows its reviewer as "Copilot" on pages and in REST, and under this name in GraphQL. */
const COPILOT_REVIEWER = 'copilot-pull-request-reviewer';
export const COPILOT = 'copilot';

/** For a comment, since there may be thousands by strangers. */
export interface Rationing {
  writtenAt: number;
  /** Whether GitHub may be asked once more. If not, the answer is no, for now. */
  mayAsk: (kind: 'first' | 'again') => boolean;
}

interface Answer {
  at: number;
  writes: Promise<boolean>;
}

/** Says who may steer: people with write access, and whoever the host has named. */
export class Trust {
  private readonly answers = new LRUCache<string, Answer>({ max: 20_000 });

  constructor(
    private readonly named: string[],
    private readonly now: () => number,
  ) {}

  /** Throws if GitHub cannot say, which is neither a yes nor a no. */
  async allows(
    repository: Repository,
    actor: Actor,
    { bots = [], rationing }: { bots?: string[]; rationing?: Rationing } = {},
  ): Promise<boolean> {
    if (!actor) return false;
    const login = actor.login.toLowerCase();
    if (isBot(actor)) return this.namesApp(login);
    if (login !== COPILOT && this.named.includes(login)) return true;
    // Like an App, a robot with an ordinary account steers only if the host has named it.
    if (bots.includes(login)) return false;

    const key = `${repository.id}/${login}`;
    const known = this.answers.get(key);
    if (known && this.now() - known.at < REMEMBERED_MS) return known.writes;
    if (rationing && !(await known?.writes)) {
      const kind = known && known.at > rationing.writtenAt ? 'again' : 'first';
      if (!rationing.mayAsk(kind)) return false;
    }
    const writes = canWrite(repository, actor.login);
    this.answers.set(key, { at: this.now(), writes });
    writes.catch(() => this.answers.delete(key));
    return writes;
  }

  /** An App may have the same name as a person, so only `name[bot]` names it. */
  private namesApp(login: string): boolean {
    const name = login === COPILOT_REVIEWER ? COPILOT : login;
    return (
      [login, name].some((each) => this.named.includes(`${each}[bot]`)) ||
      (name === COPILOT && this.named.includes(COPILOT))
    );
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
