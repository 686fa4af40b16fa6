import type { LookupAddress, lookup as dnsLookup } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { Agent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { isIP, type LookupFunction } from 'node:net';
import type { Duplex } from 'node:stream';
import { rootCertificates } from 'node:tls';
import {
  RequestError,
  Server,
  type PrepareRequestFunctionOpts,
  type PrepareRequestFunctionResult,
} from 'proxy-chain';
import type { Outbound } from '../config/outbound.js';
import { hostAddresses, isPublicAddress } from './addresses.js';
import { hostName, isAllowed, refusalOf, type HostPolicy } from './hosts.js';

// Not the shared agent, whose open connections may lead anywhere.
const httpAgent = new Agent();

/** Names that are kept for private networks, and names with no domain at all. */
const INTERNAL_NAME =
  /^[^.]*$|\.(?:localhost|local|localdomain|internal|intranet|corp|lan|home|home\.arpa|svc)$/;

export interface ProxyOptions {
  /** Without one, any public host may be reached. */
  policy?: HostPolicy;
  /** The company's own proxy, to go out through. Its password stays with the worker. */
  outbound?: Pick<Outbound, 'proxyFor' | 'ca'>;
  /** For a job that has the host's network anyway, and needs only the company's proxy. */
  anyAddress?: boolean;
}

/** One job's HTTP proxy, to public addresses only. It listens nowhere: hand it each connection. */
export function jobProxy(options: ProxyOptions): (connection: Duplex) => void {
  const proxy = new Server({ prepareRequestFunction: (request) => route(request, options) });
  return (connection) => {
    // proxy-chain expects these of a socket, and a connection that came over a job's link is none.
    Object.defineProperties(connection, {
      remoteAddress: { value: 'sandbox' },
      readyState: { get: () => (connection.writable ? 'open' : 'closed') },
    });
    if (!connection.destroyed) proxy.server.emit('connection', connection);
  };
}

async function route(
  { request, hostname, port, isHttp }: PrepareRequestFunctionOpts,
  { policy, outbound, anyAddress }: ProxyOptions,
): Promise<PrepareRequestFunctionResult> {
  const host = hostName(hostname);
  if (host === undefined) throw new RequestError('That is not the name of a host.', 400);
  const url = new URL(isHttp ? (request.url ?? '') : `https://${host}:${port}`);
  // The next proxy must read the host as it was read here.
  url.hostname = host;
  request.url = isHttp ? url.href : `${host}:${port}`;
  const upstream = outbound?.proxyFor(url);
  // A proxy may answer this one with the request's own headers, and so with the password.
  if (upstream && request.method === 'TRACE') throw new RequestError('TRACE is refused.', 405);
  const onward = { httpAgent, ...(upstream && through(upstream, outbound?.ca)) };
  if (anyAddress) return onward;

  const bare = host.replace(/^\[(.*)\]$/, '$1');
  if (isIP(bare) && !isPublicAddress(bare, hostAddresses())) throw notPublic(host);
  // This comes before the look-up, since a name can itself carry data to someone's name server.
  if (policy && !isAllowed(policy.allowed(), host)) {
    policy.onRefused?.(host);
    throw new RequestError(refusalOf([host]), 403);
  }
  const found = await lookup(bare, { all: true }).catch(() => []);
  const own = hostAddresses();
  const usable = found.filter(({ address }) => isPublicAddress(address, own));
  if (upstream) {
    // That proxy picks the address itself, and often it alone can resolve outside names.
    if (found.length > 0 ? usable.length < found.length : INTERNAL_NAME.test(host))
      throw notPublic(host);
    policy?.onReached?.(host);
    return onward;
  }
  const [first, ...rest] = usable;
  if (found.length === 0) throw new RequestError(`Oompa's proxy could not resolve ${host}.`, 502);
  if (!first) throw notPublic(host);
  policy?.onReached?.(host);
  return { ...onward, dnsLookup: answerWith([first, ...rest]) as typeof dnsLookup };
}

function through(proxy: URL, ca: string | undefined): PrepareRequestFunctionResult {
  if (proxy.protocol === 'http:') return { upstreamProxyUrl: proxy.href };
  // Node would otherwise check the proxy's certificate against the name of the job's host.
  const servername = /^\[|^[\d.]+$/.test(proxy.hostname) ? '' : proxy.hostname;
  const httpsAgent = new HttpsAgent({ servername, ...(ca && { ca: [...rootCertificates, ca] }) });
  return { upstreamProxyUrl: proxy.href, httpsAgent };
}

type Addresses = [LookupAddress, ...LookupAddress[]];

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
