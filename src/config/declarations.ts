// Every host setting, once. `oompa --help` loads this file, so it imports nothing heavy.
import { parsePrivateKey } from './private-key.js';
import { SANDBOX_DECLARATIONS } from './sandbox-declarations.js';
import { ownerName, repositoryName } from './scope.js';
import * as value from './values.js';

export interface Declaration<Value = unknown> {
  /** As commander writes it. A secret has no flag, since anyone can list a process's arguments. */
  flag?: string;
  variable: string;
  /** As a person would type it. */
  default?: string;
  meaning: string;
  secret?: boolean;
  parse(text: string, place: value.Place): Value;
}

export const DECLARATIONS = {
  appId: { variable: 'APP_ID', meaning: "The GitHub App's id", parse: value.count },
  privateKey: {
    variable: 'PRIVATE_KEY',
    meaning: "The App's private key, as PEM or base64",
    secret: true,
    parse: parsePrivateKey,
  },
  privateKeyPath: {
    variable: 'PRIVATE_KEY_PATH',
    meaning: "The file that holds the App's private key",
    parse: value.path,
  },
  githubToken: {
    variable: 'GITHUB_TOKEN',
    meaning: 'A personal token that can push, used when no App is set',
    secret: true,
    parse: value.token,
  },
  owners: {
    flag: '--owner <list>',
    variable: 'OOMPA_OWNER',
    meaning: "Accounts to serve. If unset, the App's owner, or openperouter with a token",
    parse: value.listOf(ownerName),
  },
  repos: {
    flag: '--repo <list>',
    variable: 'OOMPA_REPO',
    meaning: 'Repositories to serve, or * for all. If unset, all, or openperouter with a token',
    parse: value.listOf(repositoryName),
  },
  label: {
    flag: '--label <name>',
    variable: 'OOMPA_LABEL',
    default: 'good-for-ai',
    meaning: 'The label that asks for work',
    parse: value.matching(/^[^,\n]{1,50}$/u, 'one label of at most 50 characters'),
  },
  cloneDir: {
    flag: '--clone-dir <path>',
    variable: 'OOMPA_CLONE_DIR',
    default: '~/oompa-work',
    meaning: 'The folder for mirrors, worktrees and transcripts',
    parse: value.path,
  },
  statePath: {
    flag: '--state-path <path>',
    variable: 'OOMPA_STATE_PATH',
    default: '~/.oompa-state.json',
    meaning: 'The state file',
    parse: value.path,
  },
  pollIntervalMs: {
    flag: '--poll-interval <duration>',
    variable: 'OOMPA_POLL_INTERVAL',
    default: '2m',
    meaning: 'All tracked work is checked at least this often',
    parse: value.interval,
  },
  watchIntervalMs: {
    flag: '--watch-interval <duration>',
    variable: 'OOMPA_WATCH_INTERVAL',
    default: '10s',
    meaning: 'How often to look for news; stretches with many repositories',
    parse: value.interval,
  },
  providerKind: {
    flag: '--provider <name>',
    variable: 'OOMPA_PROVIDER',
    default: 'vertex',
    meaning: 'Who serves the model: vertex or anthropic',
    parse: value.oneOf('vertex', 'anthropic'),
  },
  vertexRegion: {
    flag: '--vertex-region <region>',
    variable: 'CLOUD_ML_REGION',
    meaning: 'The Vertex AI region. global has the newest models',
    parse: (text: string) =>
      value.matching(/^[a-z][a-z\d-]*$/, 'a region such as global')(text.toLowerCase()),
  },
  vertexProject: {
    flag: '--vertex-project <id>',
    variable: 'ANTHROPIC_VERTEX_PROJECT_ID',
    meaning: 'The Google Cloud project that pays for Vertex AI',
    parse: value.matching(/^\w[\w.:-]*$/, "a project's id, such as my-project-123"),
  },
  googleCredentialsFile: {
    variable: 'GOOGLE_APPLICATION_CREDENTIALS',
    meaning: "A Google credential file. If unset, Google's application default credentials",
    parse: value.path,
  },
  vertexBaseUrl: {
    variable: 'ANTHROPIC_VERTEX_BASE_URL',
    meaning: 'A gateway in front of Vertex AI',
    parse: value.httpUrl,
  },
  skipVertexAuth: {
    variable: 'CLAUDE_CODE_SKIP_VERTEX_AUTH',
    default: 'false',
    meaning: 'Send no Google credential, for a gateway that adds its own',
    parse: value.yesOrNo,
  },
  anthropicApiKey: {
    variable: 'ANTHROPIC_API_KEY',
    meaning: 'The API key for the anthropic provider',
    secret: true,
    parse: value.token,
  },
  anthropicBaseUrl: {
    variable: 'ANTHROPIC_BASE_URL',
    meaning: "A gateway in front of Anthropic's API",
    parse: value.httpUrl,
  },
  model: {
    flag: '--model <name>',
    variable: 'OOMPA_MODEL',
    meaning: "The model. If unset, Claude Code's choice",
    parse: value.matching(/^\w\S*$/, "a model's name"),
  },
  maxAgents: {
    flag: '--max-agents <count>',
    variable: 'OOMPA_MAX_AGENTS',
    default: '1',
    meaning: 'How many items are worked on at once',
    parse: value.count,
  },
  publish: {
    flag: '--publish <mode>',
    variable: 'OOMPA_PUBLISH',
    default: 'pull-request',
    meaning: 'pull-request, or handoff to push a branch and post nothing',
    parse: value.oneOf('pull-request', 'handoff'),
  },
  runBudget: {
    flag: '--run-budget <dollars>',
    variable: 'OOMPA_RUN_BUDGET',
    default: '5',
    meaning: 'The most that one run of the agent may cost',
    parse: value.budget,
  },
  issueBudget: {
    flag: '--issue-budget <dollars>',
    variable: 'OOMPA_ISSUE_BUDGET',
    default: '20',
    meaning: 'The most that one attempt at an issue may cost',
    parse: value.budget,
  },
  dailyBudget: {
    flag: '--daily-budget <dollars>',
    variable: 'OOMPA_DAILY_BUDGET',
    default: '100',
    meaning: 'The most that one day may cost',
    parse: value.budget,
  },
  runTimeoutMs: {
    flag: '--run-timeout <duration>',
    variable: 'OOMPA_RUN_TIMEOUT',
    default: '45m',
    meaning: 'The longest that one run of the agent may take',
    parse: value.interval,
  },
  trust: {
    flag: '--trust <list>',
    variable: 'OOMPA_TRUST',
    meaning: 'Logins that may steer, besides people with write access',
    parse: value.listOf(value.login),
  },
  ...SANDBOX_DECLARATIONS,
  claudeBin: {
    flag: '--claude-bin <path>',
    variable: 'OOMPA_CLAUDE_BIN',
    meaning: 'The Claude Code program. If unset, the pinned copy',
    parse: value.program,
  },
  githubApiUrl: {
    flag: '--github-api-url <url>',
    variable: 'OOMPA_GITHUB_API_URL',
    default: 'https://api.github.com',
    meaning: "GitHub's API; on Enterprise Server, https://HOST/api/v3",
    parse: value.githubApiUrl,
  },
  logLevel: {
    flag: '--log-level <level>',
    variable: 'OOMPA_LOG_LEVEL',
    default: 'info',
    meaning: 'trace, debug, info, warn, error, fatal or silent',
    parse: value.oneOf('trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'),
  },
  logFormat: {
    flag: '--log-format <format>',
    variable: 'OOMPA_LOG_FORMAT',
    meaning: 'pretty or json. If unset, pretty on a terminal',
    parse: value.oneOf('pretty', 'json'),
  },
  dryRun: {
    flag: '--dry-run',
    variable: 'OOMPA_DRY_RUN',
    default: 'false',
    meaning: 'Say what would be done and why; run no agent and change nothing',
    parse: value.yesOrNo,
  },
  once: {
    flag: '--once',
    variable: 'OOMPA_ONCE',
    default: 'false',
    meaning: 'Poll once, finish the work found, and exit',
    parse: value.yesOrNo,
  },
} satisfies Record<string, Declaration>;

type Declarations = typeof DECLARATIONS;
export type SettingName = keyof Declarations;

/** What each setting's parser gives. A setting with no default may be unset. */
export type SettingValues = {
  [Name in SettingName]:
    | ReturnType<Declarations[Name]['parse']>
    | (Declarations[Name] extends { default: string } ? never : undefined);
};

export const SETTING_NAMES = Object.keys(DECLARATIONS) as SettingName[];
