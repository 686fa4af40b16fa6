import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import ipaddr from 'ipaddr.js';
import type { SettingsReader } from './reader.js';

const CA_VARIABLES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'GIT_SSL_CAINFO'];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** A company's way to the internet, from the usual variables in the environment or in `.env`. */
export interface Outbound {
  /** Undefined for a direct connection. */
  proxyFor: (url: string | URL) => URL | undefined;
  /** More certificate authorities to trust, as PEM. */
  ca: string | undefined;
  /** The proxy's variables, spelt as git reads them. Empty with no proxy. */
  proxyEnv: Record<string, string>;
}

export function readOutbound(reader: SettingsReader, cwd: string): Outbound {
  const given = (name: string) => reader.variable(name.toLowerCase()) ?? reader.variable(name);
  const proxy = (name: string) => {
    const all = given('ALL_PROXY');
    const text = given(name) ?? (all && !/^socks/i.test(all) ? all : undefined);
    return text ? reader.attempt(name, () => proxyUrl(text)) : undefined;
  };
  const [http, https] = [proxy('HTTP_PROXY'), proxy('HTTPS_PROXY')];
  const exceptions = (given('NO_PROXY') ?? '')
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const variables = { http_proxy: http?.href, https_proxy: https?.href };
  const set = Object.entries(variables).filter((entry): entry is [string, string] => !!entry[1]);
  return {
    proxyFor(address) {
      const url = new URL(address);
      if (exceptions.some((exception) => isExcepted(url, exception))) return undefined;
      return url.protocol === 'https:' ? https : http;
    },
    ca: readCa(reader, cwd),
    proxyEnv: Object.fromEntries(set.length > 0 ? [...set, ['no_proxy', exceptions.join()]] : []),
  };
}

/** No message repeats the value, which may hold a password. */
function proxyUrl(text: string): URL {
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new Error('write it as http://host:port. Oompa cannot use a SOCKS proxy');
}

/** As curl reads NO_PROXY: `*`, a domain with all under it, an address or a range. A port may follow. */
function isExcepted(url: URL, exception: string): boolean {
  const host = url.hostname.replace(/^\[|]$/g, '');
  if (ipaddr.isValidCIDR(exception)) {
    const [range, bits] = ipaddr.parseCIDR(exception);
    const address = ipaddr.isValid(host) ? ipaddr.parse(host) : undefined;
    return address?.kind() === range.kind() && address.match(range, bits);
  }
  const [, name = exception, port] = /^(\[.*]|[^:]*):(\d+)$/.exec(exception) ?? [];
  const domain = name.replace(/^\*?\.|^\[|]$/g, '');
  const portFits = !port || port === (url.port || (url.protocol === 'https:' ? '443' : '80'));
  return portFits && (name === '*' || host === domain || host.endsWith(`.${domain}`));
}

function readCa(reader: SettingsReader, cwd: string): string | undefined {
  const certificates = CA_VARIABLES.flatMap((name) => {
    const file = reader.variable(name);
    const read = (path: string) => {
      const found = readFileSync(path, 'utf8').match(CERTIFICATE);
      if (!found) throw new Error(`${path} holds no certificate in PEM form`);
      return found;
    };
    return (file ? reader.attempt(name, () => read(resolve(cwd, file))) : undefined) ?? [];
  });
  return certificates.length > 0 ? `${[...new Set(certificates)].join('\n')}\n` : undefined;
}
