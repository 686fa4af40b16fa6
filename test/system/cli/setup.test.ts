import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { parse } from 'dotenv';
import { defaultName, formAddress } from '../../../src/github/manifest.js';
import { startGitHub } from '../../support/github/index.js';
import { MAIN, runOompa } from '../../support/oompa.js';
import { tempDirectory } from '../../support/temp.js';
import { until } from '../../support/until.js';

let github, home;
const children = [];

beforeEach(async () => {
  github = await startGitHub();
  github.addRepository('acme/widgets');
  home = tempDirectory();
});

afterEach(async () => {
  for (const child of children.splice(0)) child.kill();
  await github.close();
});

const read = (name) => readFileSync(join(home, name), 'utf8');
const modeOf = (name) => statSync(join(home, name)).mode & 0o777;

function formAt(address) {
  const html = Buffer.from(address.split(',')[1], 'base64').toString();
  const attribute = (name) =>
    new RegExp(`${name}='([^']*)'`).exec(html)[1].replaceAll('&#39;', "'").replaceAll('&amp;', '&');
  return { action: attribute('action'), manifest: attribute('value') };
}

/** Starts setup and plays the browser, up to the address that it ends at. */
async function register(...args) {
  const argv = [MAIN, 'setup', '--github-api-url', github.url, ...args];
  const child = spawn(process.execPath, argv, { cwd: home, env: { HOME: home } });
  children.push(child);
  let printed = '';
  child.stdout.on('data', (text) => (printed += text));
  const ended = once(child, 'close').then(([code]) => ({ code, printed }));
  const { action, manifest } = formAt(await until(() => /data:\S+(?=\n)/.exec(printed)?.[0]));
  expect(new URL(action).origin).toBe(github.url);
  const body = new URLSearchParams({ manifest });
  const response = await fetch(action, { method: 'POST', body, redirect: 'manual' });
  const landing = new URL(response.headers.get('location'));
  return { landing, ended, child, paste: (text) => child.stdin.write(`${text}\r\n`) };
}

test("it registers app.yml for an organisation, and stores the App for its owner's eyes only", async () => {
  const { landing, paste, ended } = await register('--org', '@acme');
  paste(landing.href);

  const { code, printed } = await ended;
  expect(code).toBe(0);
  const [{ owner, manifest }] = github.manifests;
  expect(owner).toBe('acme');
  expect(manifest).toMatchObject({
    name: 'Oompa acme',
    public: false,
    default_permissions: { contents: 'write' },
  });
  const env = parse(read('.env'));
  expect(env).toMatchObject({ APP_ID: '4242', OOMPA_GITHUB_API_URL: github.url });
  expect(read(env.PRIVATE_KEY_PATH)).toBe(github.env.PRIVATE_KEY);
  expect([modeOf('.env'), modeOf(env.PRIVATE_KEY_PATH)]).toEqual([0o600, 0o600]);
  expect(printed).toMatch(/\/installations\/new\n[^]*oompa doctor/);
  expect(printed).not.toContain('PRIVATE KEY');
});

test('a personal App takes the bare code, and what was in the folder stays', async () => {
  const before = '# mine\r\nAPP_ID=\r\nCLOUD_ML_REGION=global';
  writeFileSync(join(home, '.env'), before, { mode: 0o644 });
  writeFileSync(join(home, 'oompa.private-key.pem'), 'an older key');
  const { landing, paste, ended } = await register('--name', "Ours & 'only' ours");
  paste(` ${landing.searchParams.get('code')} `);

  expect((await ended).code).toBe(0);
  expect(github.manifests).toMatchObject([
    { owner: undefined, manifest: { name: "Ours & 'only' ours" } },
  ]);
  expect(read('.env').startsWith(before)).toBe(true);
  expect(parse(read('.env'))).toMatchObject({ APP_ID: '4242', CLOUD_ML_REGION: 'global' });
  expect(modeOf('.env')).toBe(0o600);
  expect(read('oompa.private-key.pem')).toBe('an older key');
  expect(read(parse(read('.env')).PRIVATE_KEY_PATH)).toBe(github.env.PRIVATE_KEY);
});

test("an address with another run's state is not redeemed", async () => {
  const { landing, paste, child, ended } = await register();
  landing.searchParams.set('state', 'another');
  paste(landing.href);
  child.stdin.end();

  expect(await ended).toMatchObject({
    code: 1,
    printed: expect.stringContaining('not from this run'),
  });
  expect(github.manifests[0].used).toBe(false);
  expect(readdirSync(home)).toEqual([]);
});

test('after a slip, or an error from GitHub, the address can be pasted again', async () => {
  const { landing, paste, ended } = await register();
  github.failOnce('POST /app-manifests/{code}/conversions', { status: 502 });
  for (const text of ['what?', landing.href, landing.href]) paste(text);

  expect(await ended).toMatchObject({
    code: 0,
    printed: expect.stringMatching(/no code[^]*502[^]*Registered/),
  });
});

test.each([
  ['holds an App', (path) => writeFileSync(path, 'APP_ID=7\n'), 'APP_ID in .env'],
  ['is a folder', (path) => mkdirSync(path), 'is not a file'],
])('it refuses before anything is registered if .env %s', async (_, make, reason) => {
  make(join(home, '.env'));

  const ran = await runOompa(['setup', '--github-api-url', github.url], { home });

  expect(ran).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining(reason) });
});

test.each([
  ['https://api.github.com', 'https://github.com'],
  ['https://api.acme.ghe.com', 'https://acme.ghe.com'],
  ['https://api.example.com/api/v3', 'https://api.example.com'],
])('the form for %s goes to %s', (apiUrl, site) => {
  const { action } = formAt(formAddress({ apiUrl, name: 'Oompa', state: 's' }));
  expect(action).toBe(`${site}/settings/apps/new?state=s`);
});

test("with no organisation, or a long one, the default name is random and within GitHub's limit", () => {
  expect(defaultName(undefined)).not.toBe(defaultName(undefined));
  expect(defaultName('a'.repeat(39))).toMatch(/^Oompa \w{6}$/);
});
