import { once } from 'node:events';
import { performServerHandshake, type ServerHttp2Stream } from 'node:http2';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { JobLost } from '../../src/jobs/executor.js';
import { openLink } from '../../src/jobs/link-client.js';
import { frame, MAX_CONNECTIONS, readFrames } from '../../src/jobs/link.js';
import { serve } from '../../src/jobs/runner/serve.js';
import { shellOver } from '../../src/process/shell.js';
import { PATH, sleeper } from '../sandbox/host.js';
import { until } from '../support/until.js';

const END = frame(Buffer.alloc(0));
const TRUE = { argv: ['true'], cwd: '/' };

/** The two ends of a link, and a way to make it fall silent without closing. */
async function wire() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const pair = async () => {
    const near = connect((server.address() as AddressInfo).port, '127.0.0.1');
    const [[far]] = await Promise.all([once(server, 'connection'), once(near, 'connect')]);
    return [near, far].map((socket: Socket) =>
      socket
        .setNoDelay()
        .on('error', () => {})
        .unref(),
    );
  };
  const [[worker, a], [b, runner]] = [await pair(), await pair()];
  server.close();
  a.pipe(b).pipe(a);
  return { worker, runner, silence: () => [a, b].forEach((end) => end.unpipe()) };
}

/** A faulty runner, which starts properly and then answers each request as `answer` does. */
async function linkTo(
  answer: (stream: ServerHttp2Stream) => void,
  routes = new Map(),
  patienceMs?,
) {
  const { worker, runner } = await wire();
  const session = performServerHandshake(runner).on('error', () => {});
  session.on('stream', (stream, headers) => {
    stream
      .on('error', () => {})
      .resume()
      .respond();
    if (headers[':path'].startsWith('/listen')) stream.end();
    else answer(stream);
  });
  return { worker, shell: shellOver((await openLink(worker, routes, patienceMs)).run, {}) };
}

test.each(['closes', 'falls silent'])(
  'when the link %s, the job is lost and the runner ends its commands',
  async (fault) => {
    const { worker, runner, silence } = await wire();
    const served = serve(runner, 1200);
    const shell = shellOver((await openLink(worker, new Map(), 1200)).run, { PATH });
    const { command, count } = sleeper();
    const running = shell({ argv: command.split(' '), cwd: '/' });
    await until(count);
    if (fault === 'closes') worker.destroy();
    else silence();
    await expect(running).rejects.toThrow(JobLost);
    await expect(shell(TRUE)).rejects.toThrow(fault === 'closes' ? 'closed' : 'stopped answering');
    await served;
    expect(count()).toBe(0);
  },
);

test.each([
  ['output with no end', frame(Buffer.from('ok'))],
  ['no outcome', END],
  ['an outcome with no exit code', Buffer.concat([END, Buffer.from('{"stderr":""}')])],
  ['an outcome that is cut short', Buffer.concat([END, Buffer.from('{"exitCode":0')])],
  [
    'an outcome that is too long',
    Buffer.concat([END, Buffer.from(JSON.stringify({ exitCode: 0, stderr: 'x'.repeat(1e6) }))]),
  ],
])('%s is a lost job, not a result', async (_, answer) => {
  const { shell } = await linkTo((stream) => stream.end(answer));
  await expect(shell(TRUE)).rejects.toThrow(JobLost);
});

test('a runner that answers pings but does not stop a command is lost', async () => {
  const { shell } = await linkTo(() => {}, new Map(), 600);
  await expect(shell(TRUE, { timeoutMs: 1 })).rejects.toThrow(JobLost);
});

test('a runner gets only so many connections at once, and another when one closes', async () => {
  const connections = [];
  const routes = new Map([[4000, (connection) => connections.push(connection)]]);
  const { worker, shell } = await linkTo(() => {}, routes);
  await until(() => connections.length === MAX_CONNECTIONS);
  connections[0].destroy();
  await until(() => connections.length === MAX_CONNECTIONS + 1);
  worker.destroy();
  await expect(shell(TRUE)).rejects.toThrow(JobLost);
  expect(connections).toHaveLength(MAX_CONNECTIONS + 1);
});

test('frames are read whole, however the bytes were split', async () => {
  const property = async (chunks: string[], size: number) => {
    const frames = chunks.map((chunk) => frame(Buffer.from(chunk)));
    const bytes = Buffer.concat([...frames, END, Buffer.from('rest')]);
    async function* pieces() {
      for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
    }
    let read = '';
    const rest = await readFrames(pieces(), async (chunk) => void (read += chunk), 10);
    expect([read, rest]).toEqual([chunks.join(''), 'rest']);
  };
  const chunks = fc.array(fc.string({ minLength: 1 }));
  await fc.assert(fc.asyncProperty(chunks, fc.integer({ min: 1, max: 40 }), property), { seed: 1 });
});
