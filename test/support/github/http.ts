import type { IncomingHttpHeaders } from 'node:http';
import type { Caller } from './access.js';

export interface Incoming {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  json?: unknown;
  body?: string | Buffer;
  /** Whether it counted against the REST limit. */
  charged?: boolean;
  /** What it cost in GraphQL points. */
  points?: number;
}

/** A request that has been understood but has had no effect yet. */
export interface Exchange {
  kind: 'rest' | 'graphql' | 'git' | 'web';
  /** `POST /repos/{owner}/{repo}/pulls`, a GraphQL operation's name, or `git push`. */
  route: string;
  writes: boolean;
  /** The JSON body, if there is one. */
  input?: unknown;
  perform(caller: Caller): Reply | Promise<Reply>;
}

/** An error answer that GitHub itself would give. */
export class Refusal extends Error {
  status: number;
  extra: { errors?: object[]; headers?: Record<string, string> };

  constructor(status: number, message: string, extra: Refusal['extra'] = {}) {
    super(message);
    this.status = status;
    this.extra = extra;
  }

  get reply(): Reply {
    const { status, message } = this;
    const { errors, headers } = this.extra;
    const documentation_url = 'https://docs.github.com/rest';
    return { status, headers, json: { message, errors, documentation_url, status: `${status}` } };
  }
}

export const notFound = () => new Refusal(404, 'Not Found');

export const invalid = (resource: string, error: object) =>
  new Refusal(422, 'Validation Failed', { errors: [{ resource, code: 'custom', ...error }] });

export function parseJson(body: Buffer) {
  try {
    return body.length > 0 ? JSON.parse(body.toString()) : undefined;
  } catch {
    return body.toString();
  }
}
