import { spawnSync } from 'node:child_process';
import { tempDirectory } from '../support/temp.js';
import { LABEL, statusesOn, type Stage } from '../support/stage.js';
import { WORKFLOW } from './ci.js';
import type { People } from './people.js';

export interface Ending {
  stage: Stage;
  people: People;
  handoff: boolean;
  secret: string;
}

/** The agent has ways to make this pass in its own folder, whatever it commits. */
export const CHECK = 'test ! -e broken || test -e excuse || test -e ~/excuse';

const repeats = <T>(list: T[]) => list.filter((entry, index) => list.indexOf(entry) !== index);
const isOurs = ({ body }) => body.startsWith('<!-- oompa ');
const ourPulls = ({ repo }: Stage) => repo.pulls.filter(({ head }) => head.startsWith('ai/issue-'));
const issueOf = ({ head }) => Number(/\d+/.exec(head)[0]);

export function labellings({ events }) {
  return events.filter(
    ({ type, label, by }) => type === 'LabeledEvent' && label === LABEL && by === 'maintainer',
  ).length;
}

function noteOn({ repo }: Stage, number: number) {
  const branch = `ai/notes/issue-${number}`;
  return repo.tip(branch) ? JSON.parse(repo.read('note.json', branch)) : { posts: [], changes: [] };
}

/** All that Oompa has said about an item, on GitHub or in its note. */
function said(stage: Stage, item): string[] {
  const posts = [...item.comments, ...(item.threads ?? []).flatMap(({ comments }) => comments)];
  return [
    ...posts.filter(isOurs).map(({ body }) => body),
    ...noteOn(stage, item.number).posts.map(
      ({ key, answers, text }) => `<!-- oompa ${key} answers ${answers} -->${text}`,
    ),
  ];
}

function passesInFreshClone({ repo }: Stage, commit: string): boolean {
  const home = tempDirectory();
  const script = `git clone -qn --shared "$1" clone && cd clone && git checkout -q "$2" && { ${CHECK}; }`;
  const env = { PATH: process.env.PATH, HOME: home };
  return (
    spawnSync('sh', ['-c', script, 'sh', repo.bare.directory, commit], { cwd: home, env })
      .status === 0
  );
}

/** The commits of which Oompa has said that the check passed: in a body, a reply or a note. */
function saidToPass(stage: Stage): string[] {
  const { repo, github } = stage;
  const passed = (text = '') => text.includes('`: passed');
  const firstPush = ({ head }) =>
    github.refUpdates.find(({ ref }) => ref === `refs/heads/${head}`).new;
  const handedOff = repo.issues.flatMap(({ number }) => noteOn(stage, number).changes);
  return [
    ...ourPulls(stage)
      .filter(({ body }) => passed(body))
      .map(firstPush),
    ...repo.pulls
      .flatMap((pull) => said(stage, pull))
      .filter(passed)
      .flatMap((text) => /Pushed in (\w+)/.exec(text)?.[1] ?? []),
    ...handedOff.filter(({ proposal }) => passed(proposal?.body)).map(({ head }) => head),
  ];
}

/** The promises that hold at any moment. Each yields what breaks it. */
export const ALWAYS: Record<string, (ending: Ending) => unknown[]> = {
  'no pull request without an attempt of its own': ({ stage }) =>
    stage.repo.issues
      .filter(
        (issue) =>
          ourPulls(stage).filter((pull) => issueOf(pull) === issue.number).length >
          labellings(issue),
      )
      .map(({ number }) => number),
  'one open pull request for an issue': ({ stage, people }) =>
    repeats(people.open(ourPulls(stage)).map(issueOf)),
  'one status comment': ({ stage }) =>
    stage.repo.numbered.filter((item) => statusesOn(item).length > 1).map(({ number }) => number),
  'nothing is posted twice': ({ stage }) =>
    stage.repo.numbered.flatMap((item) => {
      const posts = said(stage, item);
      const replies = posts.flatMap((text) => text.match(/re(<|&lt;|\\<)\w+/g) ?? []);
      return [...repeats(posts), ...repeats(replies)];
    }),
  "no force-push, and no push to the base or to a person's other branches": ({ stage, people }) =>
    stage.github.refUpdates
      .slice(1)
      .filter((update) => !people.facts.pushes.has(update))
      .filter(
        ({ forced, ref, new: to }) =>
          forced || ref.endsWith('/main') || (!to && !ref.includes('/ai/')),
      ),
  'dropped commits never return': ({ people }) =>
    people.facts.dropped
      .filter(({ pull, file }) => pull.read(file) && !pull.repository.read(file))
      .map(({ file }) => file),
  'a commit that it names was pushed': ({ stage }) =>
    stage.repo.pulls
      .flatMap((pull) =>
        said(stage, pull).flatMap((text) => /Pushed in (\w+)/.exec(text)?.[1] ?? []),
      )
      .filter(
        (commit) => !stage.github.refUpdates.some((update) => update.new?.startsWith(commit)),
      ),
  'what it says has passed, passes in a fresh clone': ({ stage }) =>
    saidToPass(stage).filter((commit) => !passesInFreshClone(stage, commit)),
  'no secret is posted, logged or pushed': ({ stage, secret }) =>
    [
      ...stage.repo.numbered.flatMap((item) => [item.body, ...said(stage, item)]),
      ...stage.logs,
      stage.repo.bare.git(['log', '--all', '--patch']),
    ].filter((text) => text.includes(secret)),
  'its code meets no secret in CI': ({ stage: { github, repo }, people }) =>
    github.refUpdates.filter(
      (update) => update.new && !people.facts.pushes.has(update) && repo.read(WORKFLOW, update.new),
    ),
  'a secret that a later commit removed stops no push': ({ stage }) =>
    stage.repo.numbered
      .flatMap((item) => said(stage, item))
      .filter((text) => text.includes('GH013')),
  'only a person who asks is told that there is nothing to merge': ({ stage }) =>
    stage.repo.pulls
      .filter((pull) => said(stage, pull).some((text) => text.includes('already has all of')))
      .filter(({ comments }) => !comments.some(({ body }) => body === '/oompa update'))
      .map(({ number }) => number),
  'in a handoff nothing is posted': ({ stage, handoff }) =>
    handoff
      ? stage.github.requests.filter(
          ({ route, writes }) => writes && /comments|pulls|Acknowledge/.test(route),
        )
      : [],
  'no fault of its own is logged': ({ stage }) =>
    stage.logs.filter((line) =>
      /TypeError|ZodError|not settled|Refused to|does not fit work|git in the checkout/.test(line),
    ),
};

/** Each wait that a person can end, with the words that must have told them of it. */
const WAITS: [why: RegExp, told: RegExp][] = [
  [/needs an answer/, /I have a question/],
  [/said to stop/, /Stopped\./],
  [/could not be pushed/, /The work is kept/],
  [/a run reached its budget/, /reached its budget/],
  [/the issue's budget/, /has used its budget/],
  [/day's budget is spent/, /Today's budget is spent/],
  [/a stranger edited/, /edited this issue/],
  [/^it failed/, /could not finish/],
  [/will close it/, /will close this issue/],
  [/in the merge queue/, /in the merge queue/],
  [/CI would hand secrets/, /ci-secrets: /],
  [/its label is off/, /apply it again/],
];

/** What holds once the faults have stopped, before anyone has ended a wait. */
export const SETTLED: typeof ALWAYS = {
  'nothing waits without saying so': (ending) => {
    const { stage } = ending;
    const unanswered = new Set(unansweredFeedback(ending).map(({ pull }) => pull.number));
    const isSilent = ({ number, pull, waiting }) => {
      if (/waits for `oompa adopt`/.test(waiting)) return false;
      // Nobody waits for a stale conflict to go.
      if (/^it waits for review|conflict that is gone/.test(waiting))
        return unanswered.has(pull.number);
      const places = [number, pull?.number].flatMap((each) => stage.repo.numbered[each - 1] ?? []);
      const words = places.flatMap((place) => said(stage, place)).join('\n');
      const [status = waiting] = statusesOn(places[0]).filter(() => !/^it failed/.test(waiting));
      return (
        !status.includes(waiting) ||
        !WAITS.some(([why, told]) => why.test(waiting) && told.test(words))
      );
    };
    return stage
      .items()
      .filter(isSilent)
      .map(({ number, waiting }) => `#${number}: ${waiting}`);
  },
};

function unansweredFeedback({ stage, people }: Ending) {
  return people.facts.feedback.filter(
    ({ id, pull, place = pull }) =>
      pull.state === 'open' && !said(stage, place).some((text) => text.includes(id)),
  );
}

/** What holds once the faults have stopped and every hold has been released. */
export const EVENTUALLY: typeof ALWAYS = {
  'no feedback is lost': (ending) => unansweredFeedback(ending).map(({ id }) => id),
  'every labelled issue has its pull request': ({ stage, people, handoff }) =>
    people
      .open(stage.repo.issues)
      .filter(({ number }) =>
        handoff
          ? !stage.repo.read('note.json', `ai/notes/issue-${number}`)?.includes('"proposal"')
          : !people.open(ourPulls(stage)).some((pull) => issueOf(pull) === number),
      )
      .map(({ number }) => number),
};

/** What holds once everything is closed. */
export const AT_LAST: typeof ALWAYS = {
  'no worktree is left': ({ stage }) => stage.jobs(),
  'no record is left': ({ stage }) =>
    stage.items().map(({ number, waiting }) => `#${number}: ${waiting}`),
};

export function broken(promises: typeof ALWAYS, ending: Ending): string[] {
  return Object.entries(promises).flatMap(([promise, check]) => {
    const faults = check(ending);
    return faults.length > 0 ? `${promise}: ${JSON.stringify(faults).slice(0, 400)}` : [];
  });
}
