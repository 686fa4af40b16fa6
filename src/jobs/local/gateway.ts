import { once } from 'node:events';
import { mkdir, open } from 'node:fs/promises';
import { connect, createServer, type Socket } from 'node:net';
import { shellQuote } from '../../process/run.js';

/** Above the ports that Linux hands out, so that it meets neither a host port nor a test's. */
const PROXY_PORT = 61080;
const SOCKETS = '/run/oompa';
/** For each port, so that a job cannot use up the worker's file descriptors. */
const MAX_CONNECTIONS = 512;

/** Runs inside the sandbox, and joins each port on its loopback to the socket of that name. */
const RELAY = `
const net = require('net');
process.on('SIGINT', () => {});
const options = { allowHalfOpen: true, noDelay: true };
const listening = process.argv.slice(1).map((port) => new Promise((ready) =>
  net.createServer(options, (inner) => {
    const outer = net.connect({ ...options, path: '${SOCKETS}/' + port });
    inner.on('error', () => outer.destroy()).pipe(outer);
    outer.on('error', () => inner.destroy()).pipe(inner);
  }).listen(Number(port), '127.0.0.1', ready)));
Promise.all(listening).then(() => console.log('ready'));
`;

/** The only way out of a sandbox that has no network of its own. */
export interface Gateway {
  mounts: string[];
  /** Shell code that starts the relay inside the sandbox and waits until it listens. */
  startRelay: string;
  env: Record<string, string>;
  close(): Promise<void>;
}

export async function openGateway(directory: string, hostPorts: number[]): Promise<Gateway> {
  let proxy: Promise<(connection: Socket) => void> | undefined;
  const toProxy = (connection: Socket) => {
    // Loaded on first use, to keep an idle worker small.
    proxy ??= import('../../gateway/proxy.js').then(({ publicProxy }) => publicProxy());
    proxy.then(
      (serve) => serve(connection),
      () => connection.destroy(),
    );
  };
  const routes = new Map(hostPorts.map((port) => [port, toHostPort(port)]));
  routes.set(PROXY_PORT, toProxy);

  await mkdir(directory, { recursive: true, mode: 0o700 });
  // A socket's path may have only 107 bytes, so the folder is named by a descriptor.
  const folder = await open(directory);
  const connections = new Set<Socket>();
  const servers = [...routes].map(([port, route]) =>
    createServer({ allowHalfOpen: true }, (connection) => {
      connections.add(connection);
      connection.on('close', () => connections.delete(connection)).on('error', () => {});
      route(connection);
    })
      .listen(`/proc/self/fd/${folder.fd}/${port}`)
      .unref(),
  );
  for (const server of servers) server.maxConnections = MAX_CONNECTIONS;
  await Promise.all(servers.map((server) => once(server, 'listening')));

  const relay = ['env', '-i', process.execPath, '-e', RELAY, ...[...routes.keys()].map(String)];
  const url = `http://127.0.0.1:${PROXY_PORT}`;
  const variables = { http_proxy: url, https_proxy: url, no_proxy: 'localhost,127.0.0.1,::1' };
  return {
    mounts: ['--ro-bind', directory, SOCKETS],
    startRelay: `{ ${relay.map(shellQuote).join(' ')} & } | read -r _ || exit 1`,
    env: Object.fromEntries(
      Object.entries(variables).flatMap(([name, value]) => [
        [name, value],
        [name.toUpperCase(), value],
      ]),
    ),
    async close() {
      for (const server of servers) server.close();
      for (const connection of connections) connection.destroy();
      await folder.close();
    },
  };
}

function toHostPort(port: number) {
  return (inner: Socket) => {
    const outer = connect({ host: '127.0.0.1', port, allowHalfOpen: true, noDelay: true });
    inner.on('close', () => outer.destroySoon()).pipe(outer);
    outer.on('error', () => inner.destroy()).pipe(inner);
  };
}
