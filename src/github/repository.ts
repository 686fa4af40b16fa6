import type { Connection } from './connection.js';

export interface Repository {
  id: number;
  nodeId: string;
  owner: string;
  name: string;
  fullName: string;
  cloneUrl: string;
  /** Whether the public cannot read it. An enterprise's internal repository counts too. */
  isPrivate: boolean;
  fork: boolean;
  connection: Connection;
}

/** Who Oompa is on GitHub, and in git. */
export interface Self {
  /** As GraphQL spells it: a bot's has no `[bot]`. */
  login: string;
  bot: boolean;
  author: { name: string; email: string };
}

export const routeOf = ({ owner, name }: Repository) => ({ owner, repo: name });
