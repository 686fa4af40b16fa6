import { spawn } from 'node:child_process';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { canSee, may, type Caller } from './access.js';
import { gitEnvironment } from './bare.js';
import type { Exchange, Incoming, Reply } from './http.js';
import { hookFor, rejectionByHook, rejectionByQueue, type Rejection } from './push-rules.js';
import type { Repository } from './repository.js';
import type { World } from './world.js';

const gitPath = /^\/([^/]+)\/([^/]+?)(?:\.git)?\/(info\/refs|git-upload-pack|git-receive-pack)$/;

/** Version 2 of the protocol opens with these and no refs, so they are the same everywhere. */
let capabilities: Buffer | undefined;

const packet = (text: string) => (Buffer.byteLength(text) + 4).toString(16).padStart(4, '0') + text;

const refusal = (status: number, body: string, headers = {}): Reply => ({
  status,
  body,
  headers: { 'content-type': 'text/plain', ...headers },
});

/** Git's smart HTTP. Anyone may fetch a public repository. */
export function gitExchange(world: World, incoming: Incoming): Exchange | undefined {
  const [, owner, name, action] = gitPath.exec(incoming.url.pathname) ?? [];
  if (!action) return undefined;
  const advertising = action === 'info/refs';
  const service = advertising ? incoming.url.searchParams.get('service') : action;
  const pushing = service === 'git-receive-pack';
  const zipped = incoming.headers['content-encoding'] === 'gzip';
  const body = zipped ? gunzipSync(incoming.body) : incoming.body;
  // Before a large push, git probes with an empty one.
  const writes = pushing && body.length > 4;
  const route = writes ? 'git push' : advertising || pushing ? 'git refs' : 'git fetch';

  async function perform(caller: Caller): Promise<Reply> {
    const repository = world.repository(owner, name);
    if (isTooNew(world, caller)) return refusal(404, 'Repository not found.');
    const denied = deny(caller, repository, pushing);
    if (denied) return denied;
    const protocol = `${incoming.headers['git-protocol'] ?? ''}`;
    const args = [pushing ? 'receive-pack' : 'upload-pack', '--stateless-rpc'];
    if (advertising) args.push('--advertise-refs');
    const ask = () => serve([...args, repository!.bare.directory], protocol, body);
    const greeting = advertising && !pushing && protocol.includes('version=2');
    const output = writes
      ? receive(repository!, caller, body)
      : greeting
        ? (capabilities ??= await ask())
        : await ask();
    const announced = advertising && !greeting;
    const preamble = announced ? `${packet(`# service=${service}\n`)}0000` : '';
    const type = `application/x-${service}-${advertising ? 'advertisement' : 'result'}`;
    const answer = Buffer.concat([Buffer.from(preamble), output]);
    return { status: 200, headers: { 'content-type': type }, body: answer };
  }

  return { kind: 'git', route, writes, perform };
}

const requestsBy = new WeakMap<Caller, number>();

/** A new token takes a moment to reach git's servers. It is counted in requests, for any clock. */
function isTooNew({ settings: { tokenLag = 0 } }: World, caller: Caller) {
  if (caller.kind !== 'installation') return false;
  const earlier = requestsBy.get(caller) ?? 0;
  requestsBy.set(caller, earlier < tokenLag ? earlier + 1 : Infinity);
  return earlier < tokenLag;
}

function deny(caller: Caller, repository: Repository | undefined, pushing: boolean) {
  if (caller.kind === 'anonymous' && repository?.private === false && !pushing) return undefined;
  if (caller.kind !== 'installation' && caller.kind !== 'person') {
    const challenge = { 'www-authenticate': 'Basic realm="GitHub"' };
    return refusal(401, 'Invalid username or token.', challenge);
  }
  if (!repository || (repository.private && !canSee(caller, repository))) {
    return refusal(404, 'Repository not found.');
  }
  const allowed = pushing
    ? may(caller, repository, 'contents:write', 'write')
    : may(caller, repository, 'contents:read') || !canSee(caller, repository);
  if (!allowed || (caller.kind === 'installation' && caller.installation.suspended)) {
    return refusal(403, `Permission to ${repository.fullName}.git denied to ${caller.login}.`);
  }
  if (pushing && repository.archived) {
    return refusal(403, 'This repository was archived so it is read-only.');
  }
  return undefined;
}

function serve(args: string[], protocol: string, input: Buffer) {
  const env = { ...gitEnvironment, GIT_PROTOCOL: protocol };
  const child = spawn('git', args, { env, stdio: ['pipe', 'pipe', 'ignore'] });
  // Git need not read its input, and tells the client about failures itself.
  child.stdin.on('error', () => {}).end(input);
  return buffer(child.stdout);
}

/** Synchronous, so that no person's action falls between the push and its bookkeeping. */
function receive(repository: Repository, caller: Caller, body: Buffer) {
  const { bare } = repository;
  const refs = pushedRefs(body);
  const queued = rejectionByQueue(repository, refs);
  if (queued) return rejected(refs, queued);

  const before = refs.map((ref) => bare.ref(ref));
  const { options, env } = hookFor(repository, caller);
  const { stdout } = bare.run(
    [...options, 'receive-pack', '--stateless-rpc', bare.directory],
    body,
    env,
  );
  refs.forEach((ref, at) =>
    repository.noteUpdate(caller.login, ref, before[at], { sameSecond: true }),
  );
  const rejection = rejectionByHook(stdout.toString(), caller, refs[0]);
  return rejection ? rejected(refs, rejection) : stdout;
}

function rejected(refs: string[], { reason, remote }: Rejection) {
  const report = ['unpack ok\n', ...refs.map((ref) => `ng ${ref} ${reason}\n`)].map(packet);
  const words = remote ? packet(`\x02${remote}`) : '';
  return Buffer.from(`${words}${packet(`\x01${report.join('')}0000`)}0000`);
}

/** A push opens with one packet per ref: old id, new id, name. */
function pushedRefs(body: Buffer) {
  const refs: string[] = [];
  for (
    let at = 0, length;
    (length = parseInt(body.toString('ascii', at, at + 4), 16));
    at += length
  ) {
    const ref = body.toString('utf8', at + 4, at + length).split(/[ \0\n]/)[2];
    if (ref?.startsWith('refs/')) refs.push(ref);
  }
  return refs;
}
