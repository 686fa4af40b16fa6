import type { LookupAddress, lookup as dnsLookup } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { Agent } from 'node:http';
import { isIP, type LookupFunction } from 'node:net';
import type { Duplex } from 'node:stream';
import {
  RequestError,
  Server,
  type PrepareRequestFunctionOpts,
  type PrepareRequestFunctionResult,
} from 'proxy-chain';
import { hostAddresses, isPublicAddress } from './addresses.js';
import { hostName, isAllowed, refusalOf, type HostPolicy } from './hosts.js';

// Not the shared agent, whose open connections may lead anywhere.
const httpAgent = new Agent();

export interface ProxyOptions {
  /** Without one, any public host may be reached. */
  policy?: HostPolicy;
}

/** One job's HTTP proxy, to public addresses only. It listens nowhere: hand it each connection. */
export function jobProxy(options: ProxyOptions): (connection: Duplex) => void {
  const proxy = new Server({ prepareRequestFunction: (request) => route(request, options) });
  return (connection) => {
    // proxy-chain drops a connection with no address, and one that came over a job's link has none.
    Object.defineProperty(connection, 'remoteAddress', { value: 'sandbox' });
    if (!connection.destroyed) proxy.server.emit('connection', connection);
  };
}

async function route(
  { hostname }: PrepareRequestFunctionOpts,
  { policy }: ProxyOptions,
): Promise<PrepareRequestFunctionResult> {
  const host = hostName(hostname);
  if (host === undefined) throw new RequestError('That is not the name of a host.', 400);
  const bare = host.replace(/^\[(.*)\]$/, '$1');
  if (isIP(bare) && !isPublicAddress(bare, hostAddresses())) throw notPublic(host);
  // This comes before the look-up, since a name can itself carry data to someone's name server.
  if (policy && !isAllowed(policy.allowed(), host)) {
    policy.onRefused?.(host);
    throw new RequestError(refusalOf([host]), 403);
  }
  const addresses = await publicAddressesOf(bare);
  policy?.onReached?.(host);
  return { httpAgent, dnsLookup: answerWith(addresses) as typeof dnsLookup };
}

type Addresses = [LookupAddress, ...LookupAddress[]];

async function publicAddressesOf(host: string): Promise<Addresses> {
  const found = await lookup(host, { all: true }).catch(() => {
    throw new RequestError(`Oompa's proxy could not resolve ${host}.`, 502);
  });
  const own = hostAddresses();
  const [first, ...rest] = found.filter(({ address }) => isPublicAddress(address, own));
  if (first) return [first, ...rest];
  throw notPublic(host);
}

function notPublic(host: string): RequestError {
  return new RequestError(
    `Oompa's sandbox reaches public addresses only, and ${host} is not one. ` +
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
