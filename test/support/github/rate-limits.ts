import type { Caller } from './access.js';
import { Refusal, type Reply } from './http.js';
import { sameName, type World } from './world.js';

export type Resource = 'core' | 'graphql';

export interface Budget {
  resource: Resource;
  limit: number;
  used: number;
  /** In epoch seconds. */
  reset: number;
}

/** Hourly budgets, one for each installation or person and each resource. */
export class RateLimits {
  #world: World;
  #budgets = new Map<string, Budget>();

  constructor(world: World) {
    this.#world = world;
  }

  budget(caller: Caller, resource: Resource) {
    const holder = caller.kind === 'installation' ? caller.installation.id : caller.login;
    const key = `${resource} ${holder}`;
    const now = Math.floor(this.#world.clock.now() / 1000);
    let budget = this.#budgets.get(key);
    if (!budget || budget.reset <= now) {
      budget = { resource, limit: 0, used: 0, reset: now + 3600 };
      this.#budgets.set(key, budget);
    }
    budget.limit = this.#world.settings.hourlyLimit ?? this.#limit(caller);
    return budget;
  }

  #limit(caller: Caller) {
    if (caller.kind === 'anonymous') return 60;
    if (caller.kind !== 'installation') return 5000;
    const { length } = this.#world.repositories.filter(
      ({ installed, owner }) => installed && sameName(owner, caller.installation.owner),
    );
    return Math.min(12_500, 5000 + 50 * Math.max(0, length - 20));
  }
}

export const remaining = ({ limit, used }: Budget) => Math.max(0, limit - used);

export const limitHeaders = (budget: Budget) => ({
  'x-ratelimit-limit': `${budget.limit}`,
  'x-ratelimit-remaining': `${remaining(budget)}`,
  'x-ratelimit-used': `${budget.used}`,
  'x-ratelimit-reset': `${budget.reset}`,
  'x-ratelimit-resource': budget.resource,
});

/** GraphQL reports a spent budget inside a 200. */
export function primaryLimitReply(budget: Budget): Reply {
  const headers = limitHeaders({ ...budget, used: budget.limit });
  const message = 'API rate limit exceeded';
  if (budget.resource === 'core') return new Refusal(403, message, { headers }).reply;
  return { status: 200, headers, json: { errors: [{ type: 'RATE_LIMITED', message }] } };
}

export function secondaryLimitReply(budget: Budget, seconds: number, status = 403) {
  const headers = { ...limitHeaders(budget), 'retry-after': `${seconds}` };
  return new Refusal(status, 'You have exceeded a secondary rate limit.', { headers }).reply;
}
