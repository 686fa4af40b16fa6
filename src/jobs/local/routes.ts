import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Routes } from '../link-client.js';
import { splice } from '../link.js';

/** Above the ports that Linux hands out, so that it meets neither a host port nor a test's. */
const PROXY_PORT = 61080;
const PROXY_URL = `http://127.0.0.1:${PROXY_PORT}`;
const NO_PROXY = 'localhost,127.0.0.1,::1';

export const PROXY_VARIABLES = {
  ...{ http_proxy: PROXY_URL, https_proxy: PROXY_URL, no_proxy: NO_PROXY },
  ...{ HTTP_PROXY: PROXY_URL, HTTPS_PROXY: PROXY_URL, NO_PROXY },
};

/** The only ways out of a sandbox that has no network of its own: the proxy, and the host's ports. */
export function routesOut(hostPorts: number[]): Routes {
  return new Map([
    ...hostPorts.map((port) => [port, toHost(port)] as const),
    [PROXY_PORT, toProxy],
  ]);
}

function toHost(port: number) {
  return (connection: Duplex) =>
    splice(connection, connect({ host: '127.0.0.1', port, allowHalfOpen: true, noDelay: true }));
}

function toProxy(connection: Duplex): void {
  // Loaded on first use, to keep an idle worker small.
  import('../../gateway/proxy.js').then(
    ({ serveProxy }) => serveProxy(connection),
    () => connection.destroy(),
  );
}
