import { generateKeyPairSync } from 'node:crypto';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { Command } from 'commander';
import fc from 'fast-check';
import { addHostFlags } from '../../src/config/flags.js';
import { loadHostSettings, loadSettings } from '../../src/config/host.js';
import { SettingsError } from '../../src/config/reader.js';

const KEY = generateKeyPairSync('rsa', { modulusLength: 2048 })
  .privateKey.export({ type: 'pkcs1', format: 'pem' })
  .toString();
const TOKEN = 'a-personal-token-of-the-operator';
const VERTEX = { CLOUD_ML_REGION: 'us-east5', ANTHROPIC_VERTEX_PROJECT_ID: 'acme-ai' };
const APP = { APP_ID: '42', PRIVATE_KEY: KEY, ...VERTEX };

let cwd;
beforeEach(() => void (cwd = mkdtempSync(join(tmpdir(), 'oompa-settings-'))));
afterEach(() => rmSync(cwd, { recursive: true }));

const write = (name, text) => writeFileSync(join(cwd, name), text);

function sources(env, args = []) {
  const flags = addHostFlags(new Command().exitOverride()).parse(args, { from: 'user' }).opts();
  return { flags, env, cwd, home: join(cwd, 'home') };
}

const load = (env, ...args) => loadHostSettings(sources(env, args));

function refusal(env, ...args) {
  try {
    load(env, ...args);
  } catch (error) {
    if (error instanceof SettingsError) return error.message;
    throw error;
  }
  throw new Error('The settings were accepted');
}

test('an App and a Vertex project are enough, and the rest has safe defaults', () => {
  expect(load(APP)).toEqual({
    auth: { kind: 'app', appId: 42, privateKey: KEY },
    owners: [],
    repos: ['*'],
    label: 'good-for-ai',
    cloneDir: join(cwd, 'home/oompa-work'),
    statePath: join(cwd, 'home/.oompa-state.json'),
    pollIntervalMs: 120_000,
    watchIntervalMs: 10_000,
    provider: { kind: 'vertex', region: 'us-east5', project: 'acme-ai', skipAuth: false },
    maxAgents: 1,
    publish: 'pull-request',
    runBudget: 5,
    issueBudget: 20,
    dailyBudget: 100,
    runTimeoutMs: 2_700_000,
    trust: [],
    isolation: 'auto',
    agentNetwork: 'public',
    jobProcesses: 4096,
    sandboxPaths: [],
    sandboxEnv: {},
    outbound: { proxyFor: expect.any(Function), proxyEnv: {} },
    githubApiUrl: 'https://api.github.com',
    logLevel: 'info',
    dryRun: false,
    once: false,
    secretFiles: [],
  });
});

test('a personal token serves openperouter unless told otherwise', () => {
  expect(load({ GITHUB_TOKEN: TOKEN, ...VERTEX })).toMatchObject({
    auth: { kind: 'token', token: TOKEN },
    owners: ['openperouter'],
    repos: ['openperouter'],
  });
});

test('the anthropic provider needs its key and no Vertex project', () => {
  const env = { GITHUB_TOKEN: TOKEN, OOMPA_PROVIDER: 'anthropic' };
  expect(refusal(env)).toContain('ANTHROPIC_API_KEY is not set');
  expect(load({ ...env, ANTHROPIC_API_KEY: 'model-key' }).provider).toEqual({
    kind: 'anthropic',
    apiKey: 'model-key',
  });
});

test('a flag beats the environment, which beats .env unless it is empty', () => {
  write('.env', 'OOMPA_RUN_BUDGET=1\nOOMPA_ISSUE_BUDGET=1\nOOMPA_DAILY_BUDGET=1\n');
  const env = { ...APP, OOMPA_RUN_BUDGET: '2', OOMPA_ISSUE_BUDGET: '2', OOMPA_DAILY_BUDGET: '' };
  expect(load(env, '--run-budget', '3')).toMatchObject({
    runBudget: 3,
    issueBudget: 2,
    dailyBudget: 1,
  });
});

test('values work as people type them', () => {
  write(
    '.env',
    '\ufeffexport OOMPA_PUBLISH = Handoff\r\nOOMPA_TRUST=@Maintainer, renovate[bot] # ours\r\n',
  );
  const env = {
    ...APP,
    OOMPA_LABEL: '"help wanted"',
    OOMPA_ONCE: 'Yes',
    OOMPA_RUN_BUDGET: '$2.50',
  };
  expect(
    load(env, '--dry-run', '--state-path', 'state.json', '--sandbox-path', '~/go:/opt/my tools'),
  ).toMatchObject({
    publish: 'handoff',
    trust: ['maintainer', 'renovate[bot]'],
    label: 'help wanted',
    once: true,
    dryRun: true,
    runBudget: 2.5,
    statePath: join(cwd, 'state.json'),
    sandboxPaths: [join(cwd, 'home/go'), '/opt/my tools'],
  });
});

test('everything that is wrong is listed at once, with where it was set and the way on', () => {
  write('.env', 'OOMPA_MAX_AGENTS=many\nOOMPA_DAILY_BUGDET=3\nOOMPA_REPO widgets\n');
  const message = refusal({ OOMPA_ISOLATION: 'docker' }, '--poll-interval', '30');
  for (const part of [
    'No GitHub credentials',
    'CLOUD_ML_REGION (or --vertex-region) is not set',
    'ANTHROPIC_VERTEX_PROJECT_ID',
    '--poll-interval: "30" needs a unit',
    'OOMPA_MAX_AGENTS in .env: "many"',
    'OOMPA_ISOLATION: "docker" is not one of auto',
    'Did you mean OOMPA_DAILY_BUDGET?',
    'write it as OOMPA_REPO=value',
    'npm run demo',
    'oompa setup',
  ]) {
    expect(message).toContain(part);
  }
});

test('the variables that Kubernetes sets for a service named oompa are no misspellings', () => {
  expect(
    load({ ...APP, OOMPA_PORT: 'tcp://service', OOMPA_SERVICE_HOST: 'service' }).repos,
  ).toEqual(['*']);
});

test('the example file, copied as it is, asks only for what it leaves blank', () => {
  copyFileSync('.env.example', join(cwd, '.env'));
  expect(refusal({}).match(/^ {2}- /gm)).toHaveLength(3);
  expect(load(APP).auth.kind).toBe('app');
});

test('half an App does not fall back to a personal token', () => {
  expect(refusal({ APP_ID: '42', GITHUB_TOKEN: TOKEN, ...VERTEX })).toContain(
    "App's key is not set",
  );
});

test('a command can load the few settings that it needs, with no credentials', () => {
  const env = { OOMPA_STATE_PATH: '~/state.json', OOMPA_MAX_AGENTS: 'many' };
  expect(loadSettings(['statePath'], sources(env))).toEqual({
    statePath: join(cwd, 'home/state.json'),
  });
  expect(addHostFlags(new Command(), ['statePath']).options.map(({ long }) => long)).toEqual([
    '--state-path',
  ]);
});

test('the help gives defaults and variables, and no secret has a flag', () => {
  let help = '';
  const command = addHostFlags(new Command()).configureOutput({
    writeOut: (text) => (help += text),
  });
  command.outputHelp();
  expect(help.replace(/\s+/g, ' ')).toContain('(default: 2m, env: OOMPA_POLL_INTERVAL)');
  expect(help).toContain('GITHUB_TOKEN');
  expect(command.options.filter(({ long }) => /key|token/.test(long))).toEqual([]);
});

test('any value is either accepted or refused with a SettingsError', () => {
  const flag = fc.constantFrom(
    ...addHostFlags(new Command()).options.map((option) => option.attributeName()),
  );
  const isHandled = fc.property(flag, fc.string(), (name, text) => {
    try {
      return (
        loadHostSettings({
          ...sources({ GITHUB_TOKEN: TOKEN, ...VERTEX }),
          flags: { [name]: text },
        }).repos.length > 0
      );
    } catch (error) {
      return error instanceof SettingsError;
    }
  });
  expect(fc.check(isHandled, { seed: 1, numRuns: 300 }).counterexample).toBeNull();
});

describe('the private key', () => {
  test.each([
    ['pasted', KEY],
    ['pasted on the next line', `\n${KEY}`],
    ['in double quotes', `"${KEY}"`],
    ['in single quotes', `'${KEY.trim()}'`],
    ['with CRLF', KEY.replaceAll('\n', '\r\n')],
    ['with escaped newlines', KEY.replaceAll('\n', '\\n')],
    ['with spaces for newlines', KEY.replaceAll('\n', ' ')],
    ['in base64', Buffer.from(KEY).toString('base64')],
  ])('is read from .env when %s', (_, written) => {
    write('.env', `PRIVATE_KEY=${written}\nAPP_ID=42\n`);
    expect(load(VERTEX).auth).toEqual({ kind: 'app', appId: 42, privateKey: KEY });
  });

  test('is read from a file, which is then kept from the agent like the other credentials', () => {
    write('app.pem', KEY);
    write('google.json', '{}');
    write(
      '.env',
      'APP_ID=42\nPRIVATE_KEY_PATH=app.pem\nGOOGLE_APPLICATION_CREDENTIALS=google.json',
    );
    mkdirSync(join(cwd, 'home/.config/gcloud'), { recursive: true });
    expect(load(VERTEX)).toMatchObject({
      auth: { privateKey: KEY },
      googleCredentialsFile: join(cwd, 'google.json'),
      secretFiles: ['app.pem', '.env', 'google.json', 'home/.config/gcloud'].map((name) =>
        join(cwd, name),
      ),
    });
  });

  test('at a wrong path is named', () => {
    expect(refusal({ APP_ID: '42', PRIVATE_KEY_PATH: 'gone.pem' })).toContain(
      `${join(cwd, 'gone.pem')}: there is no such file`,
    );
  });

  test.each([
    ['cut short', { PRIVATE_KEY: KEY.slice(0, 900) }, 'not a whole RSA private key'],
    ['set as the path', { PRIVATE_KEY_PATH: KEY }, 'belongs in PRIVATE_KEY'],
    ['set as the id', { APP_ID: KEY }, 'APP_ID: this looks like a private key'],
    ['set as a budget', { OOMPA_RUN_BUDGET: KEY }, 'OOMPA_RUN_BUDGET'],
  ])('is refused, and not shown, when %s', (_, env, reason) => {
    const message = refusal({ APP_ID: '42', ...env });
    expect(message).toContain(reason);
    expect(message).not.toContain(KEY.split('\n')[3]);
  });
});

describe('what is served', () => {
  test.each([
    ['--owner acme', ['acme'], ['*']],
    ['--owner @acme,other --repo api --repo web', ['acme', 'other'], ['api', 'web']],
    ['--repo acme/api,ACME/web', ['acme'], ['api', 'web']],
    ['--repo acme/*', ['acme'], ['*']],
    ['--repo https://github.com/acme/api/issues/7', ['acme'], ['api']],
    ['--repo git@github.com:acme/api.git', ['acme'], ['api']],
    ['--owner https://github.com/acme/ --repo acme/api,web', ['acme'], ['api', 'web']],
  ])('follows %s', (args, owners, repos) => {
    expect(load(APP, ...args.split(' '))).toMatchObject({ owners, repos });
  });

  test.each([
    ['--repo acme/api,other/web', 'would add acme/web'],
    ['--repo acme/*,other/web', 'would add other/*'],
    ['--owner acme,other --repo acme/api', 'would add other/api'],
    ['--owner acme --repo other/api', 'not in an account that --owner names'],
    ['--owner acme/api', 'not the name of an account'],
    ['--repo https://github.com/acme', "not a repository's name"],
    ['--repo acme/', "not a repository's name"],
    ['--repo ,', 'not a list'],
    ['--repo=', 'empty'],
  ])('is never widened from %s', (args, reason) => {
    expect(refusal(APP, ...args.split(' '))).toContain(reason);
  });
});

describe('variables for the sandbox', () => {
  test('are passed by name or with a value, which may hold commas', () => {
    const env = {
      ...APP,
      GOFLAGS: '-mod=mod',
      OOMPA_SANDBOX_ENV: 'GOPROXY=https://proxy,direct,GOFLAGS, CI=',
    };
    expect(load(env).sandboxEnv).toEqual({
      GOPROXY: 'https://proxy,direct',
      GOFLAGS: '-mod=mod',
      CI: '',
    });
  });

  test.each(['GITHUB_TOKEN', 'PRIVATE_KEY', 'COPY', `URL=https://${TOKEN}@host`])(
    'never include a credential, as %s would',
    (entry) => {
      const message = refusal({ ...APP, GITHUB_TOKEN: TOKEN, COPY: TOKEN }, '--sandbox-env', entry);
      expect(message).toContain('the agent never gets one');
      expect(message).not.toContain(TOKEN);
    },
  );
});

test.each([
  'OOMPA_DAILY_BUDGET 20',
  'OOMPA_DAILY_BUDGET:20',
  'set OOMPA_DAILY_BUDGET=20',
  'setenv OOMPA_DAILY_BUDGET 20',
  '$env:OOMPA_DAILY_BUDGET = "20"',
  '- OOMPA_DAILY_BUDGET=20',
  '"OOMPA_DAILY_BUDGET"=20',
  'Export OOMPA_DAILY_BUDGET=20',
  'oompa_daily_budget 20',
  'OOMPA-DAILY-BUDGET=20',
  'OOMPA_DAILY_BUDGET=100\nOOMPA_DAILY_BUDGET 20',
  'OOMPA_MODEL=opusOOMPA_DAILY_BUDGET=5',
  'OOMPA_LABEL=ai OOMPA_DAILY_BUDGET=5',
  'OOMPA_DAILY_BUDGET=\n5',
  'OOMPA DAILY BUDGET=5',
  '--daily-budget=5',
  'ENV CLOUD_ML_REGION global',
  'cloud_ml_region=global',
])('the line %j in .env is refused by name', (line) => {
  write('.env', `${line}\r\n`);
  expect(refusal(APP)).toMatch(/daily.budget|cloud_ml_region/i);
});

test('comments in .env, and values, may name our variables', () => {
  write(
    '.env',
    '# OOMPA_DAILY_BUDGET 20\nNOTE=see APP_ID\nMORE="one\nOOMPA_LABEL two"\nexport OOMPA_LABEL=ai',
  );
  expect(load(APP).label).toBe('ai');
});

describe('a company proxy', () => {
  const PROXY = 'http://proxy.test:3128/';

  test.each([
    ['', 'https://github.test', PROXY],
    ['', 'http://github.test', undefined],
    ['*', 'https://github.test', undefined],
    ['localhost, .Corp.test', 'https://git.corp.test/a', undefined],
    ['corp.test', 'https://corp.test', undefined],
    ['*.corp.test', 'https://git.corp.test', undefined],
    ['corp.test', 'https://notcorp.test', PROXY],
    ['corp.test:443', 'https://corp.test', undefined],
    ['corp.test:8443', 'https://corp.test', PROXY],
    ['10.0.0.0/8', 'https://10.1.2.3', undefined],
    ['10.0.0.0/8,fd00::/8', 'https://192.0.2.1', PROXY],
    ['::1', 'https://[::1]:8443', undefined],
  ])('with NO_PROXY=%s, %s goes through %s', (NO_PROXY, url, proxy) => {
    const { outbound } = load({ ...APP, HTTPS_PROXY: 'proxy.test:3128', NO_PROXY });
    expect(outbound.proxyFor(url)?.href).toBe(proxy);
  });

  test.each([
    [
      { HTTPS_PROXY: 'socks5://me:hunter2@proxy.test' },
      'HTTPS_PROXY: write it as http://host:port',
    ],
    [{ NODE_EXTRA_CA_CERTS: 'absent.pem' }, 'NODE_EXTRA_CA_CERTS: ENOENT'],
  ])('%j is refused', (env, words) => {
    expect(refusal({ ...APP, ...env })).toContain(words);
    expect(refusal({ ...APP, ...env })).not.toContain('hunter2');
  });
});
