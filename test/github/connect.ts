import { setMaxListeners } from 'node:events';
import { afterEach } from '@jest/globals';
import { githubOptions, secretsOf } from '../../src/cli/github-access.js';
import { loadHostSettings } from '../../src/config/host.js';
import { createLog } from '../../src/cli/display/log.js';
import { connectGitHub } from '../../src/github/github.js';
import { startGitHub, type Options } from '../support/github/index.js';
import { tempDirectory } from '../support/temp.js';

const started = [];

afterEach(async () => {
  for (const github of started.splice(0)) await github.close();
});

/** The stand-in with acme/widgets in it, and a way to make Oompa's client for it. */
export async function useGitHub(options?: Options) {
  const github = await startGitHub(options);
  started.push(github);
  const repo = github.addRepository('acme/widgets', { files: { 'a.txt': 'one\n' } });
  const logs: string[] = [];
  const stop = new AbortController();
  setMaxListeners(Infinity, stop.signal);

  function connect(variables: Record<string, string> = {}, overrides = {}) {
    const env = {
      ...(variables.GITHUB_TOKEN ? { OOMPA_GITHUB_API_URL: github.url } : github.env),
      ...{ CLOUD_ML_REGION: 'us-east5', ANTHROPIC_VERTEX_PROJECT_ID: 'test', ...variables },
    };
    const home = tempDirectory();
    const settings = loadHostSettings({ flags: {}, env, cwd: home, home });
    const secrets = secretsOf(settings);
    const output = { write: (line: string) => logs.push(line) };
    const log = createLog({ level: 'info', format: 'json', secrets, output });
    const parts = { log, secrets, signal: stop.signal, now: github.now };
    return connectGitHub({
      ...githubOptions(settings, parts),
      retryBaseMs: 1,
      spaceWrites: false,
      ...overrides,
    });
  }
  return { github, repo, logs, stop, connect };
}

/** The same, connected as the App. `widgets` is `repo` as Oompa knows it. */
export async function useClient(options?: Options, overrides = {}) {
  const scene = await useGitHub(options);
  const client = scene.connect({}, overrides);
  const [widgets] = (await client.serve()).repositories;
  scene.github.requests.length = 0;
  return { ...scene, client, widgets };
}
