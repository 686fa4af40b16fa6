import { createPublicKey, generateKeyPairSync, randomBytes, verify } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import tempRoot from '../temp.js';
import type { Caller } from './access.js';
import type { World } from './world.js';

/** Making a key is the slowest part of starting, so every stand-in in a test run shares one. */
function sharedKey() {
  const file = join(tempRoot(), 'app-key.pem');
  if (!existsSync(file)) {
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const draft = `${file}.${process.pid}`;
    writeFileSync(draft, privateKey.export({ type: 'pkcs1', format: 'pem' }), { mode: 0o600 });
    renameSync(draft, file);
  }
  return readFileSync(file, 'utf8');
}

export const appKey = sharedKey();
const publicKey = createPublicKey(appKey);

const random = (bytes: number) => randomBytes(bytes).toString('base64url');
const decode = (part: string) => JSON.parse(Buffer.from(part, 'base64url').toString());

/** Issues tokens and tells who sent an authorization header. */
export class Credentials {
  readonly tokens = new Map<string, Caller>();
  #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  issue(caller: Caller) {
    const token =
      caller.kind === 'person'
        ? `ghp_${randomBytes(18).toString('hex')}`
        : `ghs_${this.#world.app.id}_eyJ${random(27)}.eyJ${random(285)}.${random(64)}`;
    this.tokens.set(token, caller);
    return token;
  }

  identify(authorization?: string): Caller {
    if (!authorization) return { kind: 'anonymous', login: '' };
    const [scheme, value = ''] = authorization.split(' ');
    const basic = /^basic$/i.test(scheme);
    const token = basic ? Buffer.from(value, 'base64').toString().split(':')[1] : value;
    const caller = this.tokens.get(token);
    const expired = caller?.kind === 'installation' && caller.expiresAt <= this.#world.clock.now();
    if (caller && !expired) return caller;
    if (/^bearer$/i.test(scheme) && this.#isAppJwt(value)) return { kind: 'app', login: 'app' };
    return { kind: 'rejected', login: '' };
  }

  // The signer reads the real clock, whatever time the stand-in has been given.
  #isAppJwt(jwt: string) {
    const [header, payload, signature = ''] = jwt.split('.');
    const signed = Buffer.from(`${header}.${payload}`);
    if (!verify('sha256', signed, publicKey, Buffer.from(signature, 'base64url'))) return false;
    const { iss, iat, exp } = decode(payload);
    const { id, clientId } = this.#world.app;
    const now = Date.now() / 1000;
    const current = iat <= now && now < exp && exp <= now + 600;
    return decode(header).alg === 'RS256' && [`${id}`, clientId].includes(`${iss}`) && current;
  }
}
