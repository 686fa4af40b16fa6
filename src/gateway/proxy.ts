import type { LookupAddress, lookup as dnsLookup } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { Agent } from 'node:http';
import type { LookupFunction } from 'node:net';
import type { Duplex } from 'node:stream';
import { RequestError, Server } from 'proxy-chain';
import { hostAddresses, isPublicAddress } from './addresses.js';

// Not the shared agent, whose open connections may lead anywhere.
const httpAgent = new Agent();
const proxy = new Server({
  prepareRequestFunction: async ({ hostname }) => ({
    httpAgent,
    dnsLookup: answerWith(await publicAddressesOf(hostname)) as typeof dnsLookup,
  }),
});

/** An HTTP proxy to public addresses only. It listens nowhere: hand it each connection. */
export function serveProxy(connection: Duplex): void {
  // proxy-chain drops a connection with no address, and one that came over a job's link has none.
  Object.defineProperty(connection, 'remoteAddress', { value: 'sandbox' });
  if (!connection.destroyed) proxy.server.emit('connection', connection);
}

type Addresses = [LookupAddress, ...LookupAddress[]];

async function publicAddressesOf(hostname: string): Promise<Addresses> {
  const found = await lookup(hostname.replace(/^\[(.*)\]$/, '$1'), { all: true }).catch(() => {
    throw new RequestError(`Oompa's proxy could not resolve ${hostname}.`, 502);
  });
  const own = hostAddresses();
  const [first, ...rest] = found.filter(({ address }) => isPublicAddress(address, own));
  if (first) return [first, ...rest];
  throw new RequestError(
    `Oompa's sandbox reaches public addresses only, and ${hostname} is not one. ` +
      'The operator can lift this with --agent-network open.',
    403,
  );
}

/** The connection must use the addresses that were checked: a second look-up could give others. */
function answerWith(addresses: Addresses): LookupFunction {
  return (_hostname, options, answer) =>
    setImmediate(() => {
      if (options.all) answer(null, addresses);
      else answer(null, addresses[0].address, addresses[0].family);
    });
}
