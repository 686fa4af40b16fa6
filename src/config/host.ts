import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  DECLARATIONS,
  type Declaration,
  type SettingName,
  type SettingValues,
} from './declarations.js';
import { readOutbound, type Outbound } from './outbound.js';
import { readPrivateKey } from './private-key.js';
import { SettingsReader, type Sources } from './reader.js';
import { readSandboxEnv } from './sandbox-env.js';
import { scopeOf } from './scope.js';

/** Who serves the model. A `baseUrl` means what Claude Code's variable of that name means. */
export type Provider =
  | { kind: 'vertex'; region: string; project: string; baseUrl?: string; skipAuth: boolean }
  | { kind: 'anthropic'; apiKey: string; baseUrl?: string };

export type Auth =
  { kind: 'app'; appId: number; privateKey: string } | { kind: 'token'; token: string };

/** The settings that are used just as their parser gives them. */
const WITH_DEFAULT = [
  'label',
  'cloneDir',
  'statePath',
  'pollIntervalMs',
  'watchIntervalMs',
  'maxAgents',
  'publish',
  'runBudget',
  'issueBudget',
  'dailyBudget',
  'runTimeoutMs',
  'isolation',
  'agentNetwork',
  'jobProcesses',
  'githubApiUrl',
  'logLevel',
  'dryRun',
  'once',
] as const;
const OPTIONAL = [
  'googleCredentialsFile',
  'model',
  'claudeBin',
  'jobMemoryBytes',
  'logFormat',
] as const;

export interface HostSettings
  extends
    Pick<SettingValues, (typeof WITH_DEFAULT)[number]>,
    Partial<Pick<SettingValues, (typeof OPTIONAL)[number]>> {
  auth: Auth;
  /** Empty for the account that owns the App. */
  owners: string[];
  /** Names, or `['*']`. */
  repos: string[];
  provider: Provider;
  /** In lower case. */
  trust: string[];
  sandboxPaths: string[];
  sandboxEnv: Record<string, string>;
  outbound: Outbound;
  /** The files and folders with credentials that exist here, and that the agent must not read. */
  secretFiles: string[];
}

const TOKEN_DEFAULT = 'openperouter';

/** All the worker's settings. Throws a SettingsError that lists everything that is wrong. */
export function loadHostSettings(sources: Sources): HostSettings {
  const { settings, auth, provider, scope, error } = readHostSettings(sources);
  if (!auth || !provider || !scope || error.problems.length > 0) throw error;
  return { ...settings, ...scope, auth, provider };
}

/** As much of the settings as can be read. `error` lists what is wrong, which may be nothing. */
export function readHostSettings(sources: Sources) {
  const reader = new SettingsReader(sources);
  reader.checkSpelling();
  const auth = readAuth(reader);
  const provider = readProvider(reader);
  const scope = readScope(reader, auth?.kind === 'token');
  const settings = {
    ...pick(reader, [...WITH_DEFAULT, ...OPTIONAL]),
    trust: reader.get('trust') ?? [],
    sandboxPaths: reader.get('sandboxPaths') ?? [],
    sandboxEnv: readSandboxEnv(reader),
    outbound: readOutbound(reader, sources.cwd),
    secretFiles: secretFiles(reader, sources),
  };
  return { settings, auth, provider, scope, error: reader.error() };
}

/** Only the named settings, for a command that needs no credentials. */
export function loadSettings<Name extends SettingName>(
  names: readonly Name[],
  sources: Sources,
): Pick<SettingValues, Name> {
  const reader = new SettingsReader(sources);
  const settings = pick(reader, names);
  reader.finish();
  return settings;
}

function pick<Name extends SettingName>(reader: SettingsReader, names: readonly Name[]) {
  const entries = names.map((name) => [name, reader.get(name)]);
  return Object.fromEntries(entries) as Pick<SettingValues, Name>;
}

function required<Name extends SettingName>(reader: SettingsReader, name: Name) {
  const { flag, variable, meaning }: Declaration = DECLARATIONS[name];
  const names = flag ? `${variable} (or ${flag.split(' ')[0]})` : variable;
  if (!reader.given(name)) reader.complain(`${names} is not set. ${meaning}`);
  return reader.get(name);
}

/** Half an App is a mistake to report, and no reason to act as the owner of a token. */
function readAuth(reader: SettingsReader): Auth | undefined {
  if (reader.given('appId') || reader.given('privateKey') || reader.given('privateKeyPath')) {
    const appId = required(reader, 'appId');
    const privateKey = readAppKey(reader);
    reader.secrets.add(privateKey ?? '');
    return appId && privateKey ? { kind: 'app', appId, privateKey } : undefined;
  }
  if (!reader.given('githubToken')) {
    reader.complain('No GitHub credentials. Set APP_ID and PRIVATE_KEY_PATH, or GITHUB_TOKEN');
  }
  const token = reader.get('githubToken');
  return token ? { kind: 'token', token } : undefined;
}

function readAppKey(reader: SettingsReader): string | undefined {
  const [key, path] = [reader.given('privateKey'), reader.given('privateKeyPath')];
  const file = reader.get('privateKeyPath');
  if (path && file && (!key || (key.inFile && !path.inFile))) {
    return reader.attempt(path.source, () => readPrivateKey(file));
  }
  if (!key && !path)
    reader.complain("The App's key is not set. Set PRIVATE_KEY_PATH or PRIVATE_KEY");
  return reader.get('privateKey');
}

function readProvider(reader: SettingsReader): Provider | undefined {
  if (reader.get('providerKind') === 'anthropic') {
    const apiKey = required(reader, 'anthropicApiKey');
    const baseUrl = reader.get('anthropicBaseUrl');
    return apiKey ? { kind: 'anthropic', apiKey, baseUrl } : undefined;
  }
  const region = required(reader, 'vertexRegion');
  const project = required(reader, 'vertexProject');
  if (!project && reader.given('anthropicApiKey')) {
    reader.complain('To use ANTHROPIC_API_KEY in place of Vertex AI, set OOMPA_PROVIDER=anthropic');
  }
  const baseUrl = reader.get('vertexBaseUrl');
  const skipAuth = reader.get('skipVertexAuth');
  const file = reader.get('googleCredentialsFile');
  if (file && !skipAuth && !existsSync(file)) {
    const fault = file.includes('{')
      ? 'give the name of the file, not its content'
      : `there is no file ${file}`;
    reader.complain(`GOOGLE_APPLICATION_CREDENTIALS: ${fault}`);
  }
  return region && project ? { kind: 'vertex', region, project, baseUrl, skipAuth } : undefined;
}

function readScope(reader: SettingsReader, hasToken: boolean) {
  const owners = reader.get('owners') ?? [];
  const repos = reader.get('repos') ?? [{ name: hasToken ? TOKEN_DEFAULT : '*' }];
  const scope = reader.attempt(reader.given('repos')?.source ?? '--repo', () =>
    scopeOf(owners, repos),
  );
  return hasToken && scope?.owners.length === 0 ? { ...scope, owners: [TOKEN_DEFAULT] } : scope;
}

function secretFiles(reader: SettingsReader, { home }: Sources): string[] {
  return [
    reader.get('privateKeyPath'),
    reader.envFile,
    reader.get('googleCredentialsFile'),
    reader.variable('CLOUDSDK_CONFIG'),
    join(home, '.config', 'gcloud'),
  ].filter((file): file is string => file !== undefined && existsSync(file));
}
