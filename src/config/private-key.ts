import { createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';

const PEM = /-----BEGIN ((?:RSA )?PRIVATE KEY)-----([^-]+)-----END \1-----/;

/** Reads an App's key however its line breaks fared, or from base64, and gives a clean PEM. */
export function parsePrivateKey(text: string): string {
  const decoded = text.includes('-----') ? text : Buffer.from(text, 'base64').toString();
  const [, label, body = ''] = PEM.exec(decoded) ?? [];
  const lines = body.replace(/\\+[rn]|\s/g, '').match(/.{1,64}/g) ?? [];
  const pem = [`-----BEGIN ${label}-----`, ...lines, `-----END ${label}-----`, ''].join('\n');
  if (isRsaKey(pem)) return pem;
  throw new Error(
    /\.pem$/i.test(text)
      ? 'this looks like the name of a file, which belongs in PRIVATE_KEY_PATH'
      : "this is not a whole RSA private key. Use all of the .pem file from the App's settings page",
  );
}

export function readPrivateKey(file: string): string {
  try {
    return parsePrivateKey(readFileSync(file, 'utf8'));
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const reason = code === 'ENOENT' ? 'there is no such file' : message;
    throw new Error(`cannot use ${file}: ${reason}`, { cause });
  }
}

function isRsaKey(pem: string): boolean {
  try {
    return createPrivateKey(pem).asymmetricKeyType === 'rsa';
  } catch {
    return false;
  }
}
