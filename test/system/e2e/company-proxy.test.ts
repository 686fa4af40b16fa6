import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { useRehearsal } from './use-rehearsal.js';

const closers = [];
afterEach(() => closers.splice(0).forEach((close) => close()));

/** A proxy that opens TLS with a CA of its own. It alone knows where the names in `hosts` lead. */
async function startProxy(cwd: string, hosts: Record<string, string>) {
  const names = [...Object.keys(hosts), 'login.test'].map((name) => `DNS:${name}`).join();
  const script = `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem \
    -out ca.pem -subj /CN=company -addext subjectAltName=${names}`;
  execFileSync('sh', ['-c', script], { cwd, stdio: 'ignore' });
  const [key, cert] = ['key.pem', 'ca.pem'].map((name) => readFileSync(join(cwd, name)));
  const seen: string[] = [];
  const pass = (url: string, incoming, response) => {
    const { method, headers } = incoming;
    const outgoing = request(url, { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(outgoing.on('error', () => response.destroy()));
  };
  const opened = createTlsServer({ key, cert }, (incoming, response) => {
    const { host } = incoming.headers;
    if (host in hosts) return pass(hosts[host] + incoming.url, incoming, response);
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ access_token: 'from-the-login', expires_in: 3600 }));
  });
  const proxy = createServer((incoming, response) => {
    seen.push(incoming.url);
    if (!incoming.url.startsWith('http://127.0.0.1:')) return response.destroy();
    pass(incoming.url, incoming, response);
  }).on('connect', ({ url, headers }, socket) => {
    seen.push(`${url} ${atob(headers['proxy-authorization'].slice('Basic '.length))}`);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    opened.emit('connection', socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  closers.push(() => proxy.close().closeAllConnections());
  return { url: `http://me:p%40ss@127.0.0.1:${proxy.address().port}`, seen };
}

test.each(['.env', 'the environment'])(
  'GitHub, git, the model and its login all use a proxy and a CA that are named in %s',
  async (where) => {
    const rehearsal = await useRehearsal();
    const { home, github, model, env } = rehearsal;
    const proxy = await startProxy(home, { 'github.test': github.url, 'model.test': model.url });
    const variables = { HTTPS_PROXY: proxy.url, http_proxy: proxy.url, SSL_CERT_FILE: 'ca.pem' };
    const lines = Object.entries(variables).map((pair) => `${pair.join('=')}\n`);
    if (where === '.env') writeFileSync(join(home, '.env'), lines.join(''));
    else Object.assign(env, variables);

    const login = {
      type: 'external_account_authorized_user',
      token_url: 'https://login.test/token',
    };
    const secrets = { audience: 'a', client_id: 'b', client_secret: 'c', refresh_token: 'd' };
    writeFileSync(join(home, 'login.json'), JSON.stringify({ ...login, ...secrets }));
    delete env.CLAUDE_CODE_SKIP_VERTEX_AUTH;
    env.GOOGLE_APPLICATION_CREDENTIALS = join(home, 'login.json');
    env.ANTHROPIC_VERTEX_BASE_URL = 'https://model.test/v1';
    env.OOMPA_GITHUB_API_URL = 'https://github.test';

    rehearsal.labelledIssue();
    const { output } = await rehearsal.run('--once');
    expect([rehearsal.repo.pulls.length, output]).toEqual([
      1,
      expect.stringMatching(/claude-opus/),
    ]);
    expect(model.requests[0].headers.authorization).toBe('Bearer from-the-login');
    expect(proxy.seen).toEqual(
      expect.arrayContaining([
        ...['github', 'model', 'login'].map((name) => `${name}.test:443 me:p@ss`),
        expect.stringContaining('git-receive-pack'),
      ]),
    );
  },
);
