import { randomUUID } from 'node:crypto';
import type { RequestListener } from 'node:http';
import { pipeline, Readable } from 'node:stream';
import type { Log } from './checks.js';
import type { World } from './world.js';

/** The other origin, from which job logs are downloaded by links that last a minute. */
export class LogStore {
  #world: World;
  #links = new Map<string, { log: Log; expiresAt: number }>();

  constructor(world: World) {
    this.#world = world;
  }

  link(log: Log) {
    const path = `/logs/${randomUUID()}`;
    this.#links.set(path, { log, expiresAt: this.#world.clock.now() + 60_000 });
    return this.#world.logsUrl + path;
  }

  serve: RequestListener = (request, response) => {
    if (request.headers.authorization) {
      this.#world.violations.push('A GitHub token was sent to the origin that stores logs');
      return void response.writeHead(401).end();
    }
    const link = this.#links.get(request.url!);
    if (!link || link.expiresAt < this.#world.clock.now())
      return void response.writeHead(403).end();
    response.writeHead(200, { 'content-type': 'text/plain' });
    // A reader is free to hang up part-way.
    pipeline(
      Readable.from(typeof link.log === 'string' ? link.log : link.log()),
      response,
      () => {},
    );
  };
}
