// A company's proxy may sign every site's certificate itself. Each tool has its own way to trust it.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';

const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/cert.pem',
];
const VARIABLES = [
  ...['SSL_CERT_FILE', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO', 'NODE_EXTRA_CA_CERTS'],
  ...['PIP_CERT', 'REQUESTS_CA_BUNDLE', 'CARGO_HTTP_CAINFO'],
];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

export interface Trust {
  env: Record<string, string>;
  javaProperties: Record<string, string>;
}

/** Writes `ca` into `folder`, with the usual authorities, since most tools then trust nothing else. */
export function installCa(folder: string, ca: string): Trust {
  const system = SYSTEM_BUNDLES.find((path) => existsSync(path));
  const bundle = `${system ? readFileSync(system, 'utf8') : rootCertificates.join('\n')}\n${ca}`;
  const [pem, store] = [join(folder, 'ca.pem'), join(folder, 'ca.jks')];
  writeFileSync(pem, bundle);
  writeFileSync(store, javaKeyStore(bundle.match(CERTIFICATE) ?? []));
  return {
    env: Object.fromEntries(VARIABLES.map((name) => [name, pem])),
    javaProperties: { 'javax.net.ssl.trustStore': store },
  };
}

/** Java reads no PEM, and `keytool` starts a JVM for each certificate. So this writes a JKS file. */
function javaKeyStore(certificates: string[]): Buffer {
  const number = (value: number, bytes: number) =>
    Buffer.from(value.toString(16).padStart(2 * bytes, '0'), 'hex');
  const sized = (content: Buffer, bytes: number) =>
    Buffer.concat([number(content.length, bytes), content]);
  const text = (value: string) => sized(Buffer.from(value), 2);
  const [magic, version, trustedEntry, createdAt] = [0xfeedfeed, 2, 2, 0];
  const body = Buffer.concat([
    ...[magic, version, certificates.length].map((value) => number(value, 4)),
    ...certificates.flatMap((pem, index) => [
      ...[number(trustedEntry, 4), text(`ca-${index}`), number(createdAt, 8)],
      ...[text('X.509'), sized(Buffer.from(pem.replace(/-----.*?-----/g, ''), 'base64'), 4)],
    ]),
  ]);
  // The format ends in a digest of Java's well-known default password, a fixed phrase and the rest.
  const password = Buffer.from('changeit', 'utf16le').swap16();
  const digest = createHash('sha1').update(password).update('Mighty Aphrodite').update(body);
  return Buffer.concat([body, digest.digest()]);
}
