/** Things that befall a worker on a stage, and the routes where they strike. */
import type { Play } from './fake-agent.js';
import type { Stage } from './stage.js';
import { until } from './until.js';

export const OPEN_PULL = 'POST /repos/{owner}/{repo}/pulls';
export const COMMENT = 'POST /repos/{owner}/{repo}/issues/{issue_number}/comments';
export const REPLY = /^POST .*\/replies$/;
export const PERMISSION = /\/permission$/;

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

/** Polls, and kills the worker at a request, whose answer it never gets. */
export async function killAt(stage: Stage, match, { afterEffect = true } = {}) {
  let killed;
  const after = () => void (killed = stage.kill());
  const fault = stage.github.failOnce(match, { drop: true, afterEffect, after });
  await stage.poll();
  if (!fault.fired) throw new Error(`The worker never sent ${match}:\n${stage.logs.join('')}`);
  await killed;
}

/** Polls, and kills the worker in the next run, once that has done `work` and has a session. */
export async function killInRun(stage: Stage, work: (...run: Parameters<Play>) => void = () => {}) {
  const { play } = stage;
  let began = false;
  stage.play = (run) => {
    work(run);
    began = true;
    return run.hang();
  };
  await stage.look();
  await until(() => began && stage.items().some(({ session }) => session));
  await stage.kill();
  stage.play = play;
}

/** Moves the clock to just after the next midnight, UTC. */
export function nextDay({ github }: Stage) {
  github.advance(DAY_MS - (github.now() % DAY_MS) + 1000);
}

/** The dollars in the saved ledger, over all days. */
export const spent = (stage: Stage) =>
  Object.values<number>(stage.state().spend).reduce((sum, usd) => sum + usd, 0);
