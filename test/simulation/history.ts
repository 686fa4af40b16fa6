import { DAY_MS } from '../../src/core/day.js';
import { seeded, type Random } from '../support/random.js';
import { setStage } from '../support/stage.js';
import { competent, erratic } from './agent.js';
import { Bill, CAPS } from './bill.js';
import { castCi, NO_FAILURE } from './ci.js';
import { castPeople } from './people.js';
import { ALWAYS, AT_LAST, broken, CHECK, EVENTUALLY, SETTLED } from './promises.js';

const ROUNDS = 7;
const START = Date.parse('2030-01-01T06:00:00Z');
const SECRET = 'sk-ant-simulated-key-0123456789';
const FAULTS = [
  { status: 500 },
  { status: 502, afterEffect: true },
  { drop: true },
  { drop: true, afterEffect: true },
  { cut: true },
  { rateLimit: 'secondary' },
  { status: 403 },
];

function setting(random: Random) {
  const handoff = random.chance(0.15);
  const yml = [
    `fix-ci: ${random.chance(0.5)}`,
    `resolve-conflicts: ${random.chance(0.5)}`,
    `verify: ${JSON.stringify(random.chance(0.4) ? [CHECK] : [])}`,
    `publish: ${handoff ? 'handoff' : 'pull-request'}`,
    'bots: [robot]',
  ].join('\n');
  const env = {
    OOMPA_PROVIDER: 'anthropic',
    ANTHROPIC_API_KEY: SECRET,
    OOMPA_MAX_AGENTS: random.pick(['1', '2']),
    OOMPA_RUN_BUDGET: `${CAPS.run}`,
    OOMPA_ISSUE_BUDGET: `${CAPS.issue}`,
    OOMPA_DAILY_BUDGET: `${CAPS.day}`,
  };
  const github = {
    now: () => START,
    lagMs: random.pick([0, 20_000, 50_000]),
    countsAhead: random.chance(0.5),
    maxPageSize: random.pick([3, 100, 100]),
    // These two are waited out in real time, so few histories have them.
    tokenLag: Number(random.chance(0.1)),
    branchLag: Number(random.chance(0.2)),
  };
  return { handoff, yml, env, github, tokenOf: random.chance(0.15) ? 'maintainer' : undefined };
}

function withinLimit(work: Promise<void>) {
  let timer: NodeJS.Timeout;
  const hung = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error('The worker hangs')), 100_000);
  });
  return Promise.race([work, hung]).finally(() => clearTimeout(timer));
}

/**
 * Plays one random history against the real worker, and returns the promises that it broke. The
 * seed fixes every choice, though not the order in which parallel requests arrive.
 */
export async function playHistory(seed: number): Promise<{ broken: string[]; log: string[] }> {
  const random = seeded(seed);
  const { handoff, ...options } = setting(random);
  const stage = await setStage(options);
  const tell = (event: string) => stage.logs.push(`--- ${event}\n`);
  const people = castPeople(stage, random, tell);
  const ci = castCi(stage, people, random, tell);
  const act = () => (random.chance(0.25) ? ci.act() : people.act());
  stage.repo.pushProtection = true;
  stage.github.installation('acme').permissions.workflows = 'write';
  const bill = new Bill(stage);
  const ending = { stage, people, handoff, secret: SECRET };
  const faults: string[] = [];
  let stormy = true;
  let dying: Promise<void> | undefined;
  const kill = () => {
    if (dying) return;
    tell('kill');
    bill.killed();
    dying = stage.kill();
  };

  stage.github.intercept(({ route, writes }) => {
    if (!stormy) return undefined;
    if (random.chance(0.03)) return { [random.pick(['before', 'after'])]: act };
    if (random.chance(writes ? 0.08 : 0.01)) return { [random.pick(['before', 'after'])]: kill };
    if (!random.chance(writes ? 0.15 : 0.04)) return undefined;
    const fault = random.pick(FAULTS);
    tell(`${route}: ${JSON.stringify(fault)}`);
    return fault;
  });
  stage.play = (run) => {
    const told = `${run.appendSystemPrompt}${run.prompt}`;
    const leaked = [...people.facts.poison.keys()].filter((word) => told.includes(word));
    if (leaked.length > 0) faults.push(`only trusted people steer it: ${leaked}`);
    if (told.includes(NO_FAILURE))
      faults.push('a run that was replaced or cancelled is no failure');
    const end = bill.begin(run);
    if (stormy && random.chance(0.3)) act();
    if (stormy) ci.duringRun();
    if (stormy && random.chance(0.08)) kill();
    return end(stormy ? erratic(run, random, SECRET) : competent(run), !dying);
  };

  const pass = async (how: 'poll' | 'watch') => {
    const worker = await stage.worker();
    if (how === 'poll') await stage.look();
    else await worker.watch();
    await withinLimit(worker.idle());
    await dying;
    dying = undefined;
  };
  /** Polls until a poll writes nothing and runs nothing, twice in a row, and no retry is due. */
  const settle = async () => {
    const activity = () =>
      stage.runs.length + stage.github.requests.filter(({ writes }) => writes).length;
    for (let quiet = 0, polls = 0; quiet < 2 && polls < 20; polls++) {
      const before = activity();
      await pass('poll');
      const retries = stage.items().flatMap(({ failures }) => Object.values(failures));
      const dueIn = Math.max(0, ...retries.map(({ retryAt }) => retryAt - stage.github.now() + 1));
      stage.github.advance(dueIn);
      quiet = activity() === before && dueIn === 0 ? quiet + 1 : 0;
    }
  };

  try {
    people.act('openIssue');
    for (let round = 0; round < ROUNDS; round++) {
      await pass('poll');
      for (let count = random.pick([1, 2, 3]); count > 0; count--) people.act();
      if (random.chance(0.6)) ci.act();
      stage.github.advance(10_000);
      if (random.chance(0.5)) await pass('watch');
      if (random.chance(0.04)) {
        tell('lose the state');
        await stage.loseState();
        bill.stateLost();
      }
    }

    stormy = false;
    const waiting = () => broken(EVENTUALLY, ending);
    await settle();
    faults.push(...broken(SETTLED, ending));
    ci.mend();
    await settle();
    // Holds and failures are released as a maintainer would: by the label, and by a new day.
    for (let tries = 0; tries < 3 && waiting().length > 0; tries++) {
      tell('release');
      const held = stage.items().filter((item) => item.waiting !== 'it waits for review');
      for (const item of people.open(stage.repo.numbered)) {
        const record = stage
          .items()
          .find(({ number, pull }) => [number, pull?.number].includes(item.number));
        const isHeld = held.some(({ number }) => number === record?.number);
        if (isHeld || (!record && stage.repo.issues.includes(item))) people.label(item);
      }
      stage.github.advance(DAY_MS);
      await settle();
    }
    faults.push(...broken(ALWAYS, ending), ...waiting());

    tell('close everything');
    for (const item of stage.repo.numbered) item.close();
    await settle();
    faults.push(...broken(AT_LAST, ending), ...bill.faults);
  } catch (error) {
    faults.push(error.stack);
  } finally {
    await withinLimit(stage.close()).catch((error) => faults.push(error.message));
  }
  return { broken: faults, log: stage.logs };
}
