import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { readOutbound } from '../config/outbound.js';
import { SettingsReader, type Sources } from '../config/reader.js';

/**
 * Sends this process's requests, and git's, through the company's proxy, trusting its CA. Node's
 * own `fetch` knows of neither. What is wrong with the variables is reported with the other settings.
 */
export async function useOutbound(sources: Sources): Promise<void> {
  const { proxyFor, proxyEnv, ca } = readOutbound(new SettingsReader(sources), sources.cwd);
  if (!ca && Object.keys(proxyEnv).length === 0) return;
  const tls = { ca: ca ? [...rootCertificates, ca] : undefined };
  const { Agent, Pool, ProxyAgent, fetch, setGlobalDispatcher } = await import('undici');
  const factory = (origin: string | URL) => {
    const uri = proxyFor(origin)?.href;
    if (!uri) return new Pool(origin, { connect: tls });
    return new ProxyAgent({ uri, requestTls: tls, proxyTls: tls, proxyTunnel: false });
  };
  setGlobalDispatcher(new Agent({ factory }));
  Object.assign(globalThis, { fetch });

  Object.assign(process.env, proxyEnv);
  if (tls.ca) process.env.GIT_SSL_CAINFO = temporaryFile(tls.ca.join('\n'));
}

function temporaryFile(text: string): string {
  const folder = mkdtempSync(join(tmpdir(), 'oompa-ca-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  writeFileSync(join(folder, 'ca.pem'), text);
  return join(folder, 'ca.pem');
}
