/** The built worker as an operator runs it, against the stand-in GitHub and with a stub agent. */
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { GitHub, Pull } from './github/index.js';
import { hostHas } from './isolation.js';
import { startOompa } from './oompa.js';
import { replyToEach, stubClaude } from './stub-claude.js';
import { tempDirectory } from './temp.js';

export const LABEL = 'good-for-ai';
export const ISOLATION = hostHas('bubblewrap') ? 'bubblewrap' : 'none';
/** An issue that says this keeps the agent busy for an hour. */
export const ENDLESS = 'Take all the time you need.';

export interface DeploymentOptions {
  /** How long a run takes, its commit included. */
  agentSeconds?: number;
  /** A shell command that each run begins with. */
  agentAlso?: string;
  env?: Record<string, string>;
}

export type Deployment = Awaited<ReturnType<typeof deploy>>;

export async function deploy(github: GitHub, options: DeploymentOptions = {}) {
  const home = tempDirectory();
  const statePath = join(home, '.oompa-state.json');
  const jobs = join(home, 'oompa-work', 'jobs');
  const env = {
    ...github.env,
    CLOUD_ML_REGION: 'us-east5',
    ANTHROPIC_VERTEX_PROJECT_ID: 'test-project',
    // The stub calls no model. If anything did, the stand-in would report it.
    ANTHROPIC_VERTEX_BASE_URL: github.url,
    CLAUDE_CODE_SKIP_VERTEX_AUTH: '1',
    OOMPA_CLAUDE_BIN: await noteTakingAgent(options),
    OOMPA_ISOLATION: ISOLATION,
    ...options.env,
  };
  return {
    home,
    env,
    statePath,
    start() {
      const worker = startOompa(['run'], { home, env });
      const end = () => worker.child.kill('SIGKILL');
      process.prependListener('exit', end);
      void worker.exited.then(() => process.off('exit', end));
      return worker;
    },
    items: () =>
      existsSync(statePath) ? Object.values(JSON.parse(readFileSync(statePath, 'utf8')).items) : [],
    worktrees: () => (existsSync(jobs) ? readdirSync(jobs) : []),
    processes: () => processesIn(home),
  };
}

/** Each run commits when it started, and each word like `wish-12` that its prompt held. */
function noteTakingAgent({ agentSeconds = 0, agentAlso = '' }: DeploymentOptions) {
  const shell = `started=$(date +%s%3N)
${agentAlso}
sleep ${agentSeconds} & thinking=$!
notes=$(git branch --show-current | tr / -).txt
{ echo $started; printf %s "$input" | grep -o 'wish-[0-9]*'; } >> "$notes"
git add "$notes" && git commit -q -m 'Take notes of the run' -m 'They show what the agent was told.'
wait $thinking`;
  return stubClaude(tempDirectory(), {
    shell,
    answer: { outcome: 'done', title: 'Fix the widget', body: 'It was wrong.', kind: 'bug' },
    cases: [
      { when: ENDLESS, fault: 'silence' },
      { when: '"replies"', shell, answer: replyToEach('changed', 'Done as asked.') },
    ],
  });
}

/** The lines that the agent has committed to a pull request. */
export const agentNotes = (pull: Pull) =>
  (pull.read(`${pull.head.replace('/', '-')}.txt`) ?? '').split('\n');

/** When its first run for a pull request started, or 0 if it has pushed none. */
export const agentStartedAt = (pull: Pull) => Number(agentNotes(pull)[0]);

/** Those that work in the folder, or name it in their arguments. */
function processesIn(folder: string) {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const command = readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim();
        const inside = `${readlinkSync(`/proc/${pid}/cwd`)} ${command}`.includes(folder);
        return inside ? [{ pid: Number(pid), command }] : [];
      } catch {
        // It has just ended, or is another user's.
        return [];
      }
    });
}
