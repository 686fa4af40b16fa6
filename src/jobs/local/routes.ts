import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import type { ProxyOptions } from '../../gateway/proxy.js';
import type { Routes } from '../link-client.js';
import { splice } from '../link.js';

/** Above the ports that Linux hands out, so that it meets neither a host port nor a test's. */
export const PROXY_PORT = 61080;

/** For a sandbox with no network of its own: the host's ports, at the same address inside. */
export function routesToHost(ports: number[]): Routes {
  const toHost = (port: number) => (connection: Duplex) =>
    splice(connection, connect({ host: '127.0.0.1', port, allowHalfOpen: true, noDelay: true }));
  return new Map(ports.map((port) => [port, toHost(port)]));
}

export function routeToProxy(options: ProxyOptions): (connection: Duplex) => void {
  let proxy: Promise<(connection: Duplex) => void> | undefined;
  return (connection) => {
    // Loaded on first use, to keep an idle worker small.
    proxy ??= import('../../gateway/proxy.js').then(({ jobProxy }) => jobProxy(options));
    proxy.then(
      (serve) => serve(connection),
      () => connection.destroy(),
    );
  };
}
