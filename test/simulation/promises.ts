import { LABEL, statusesOn, type Stage } from '../support/stage.js';
import type { People } from './people.js';

export interface Ending {
  stage: Stage;
  people: People;
  handoff: boolean;
  secret: string;
}

const repeats = <T>(list: T[]) => list.filter((entry, index) => list.indexOf(entry) !== index);
const isOurs = ({ body }) => body.startsWith('<!-- oompa ');
const ourPulls = ({ repo }: Stage) => repo.pulls.filter(({ head }) => head.startsWith('ai/issue-'));
const issueOf = ({ head }) => Number(/\d+/.exec(head)[0]);

export function labellings({ events }) {
  return events.filter(
    ({ type, label, by }) => type === 'LabeledEvent' && label === LABEL && by === 'maintainer',
  ).length;
}

/** All that Oompa has said about an item, on GitHub or in its note. */
function said({ repo }: Stage, item): string[] {
  const posts = [...item.comments, ...(item.threads ?? []).flatMap(({ comments }) => comments)];
  const branch = `ai/notes/issue-${item.number}`;
  const note = repo.tip(branch) ? JSON.parse(repo.read('note.json', branch)) : { posts: [] };
  return [
    ...posts.filter(isOurs).map(({ body }) => body),
    ...note.posts.map(
      ({ key, answers, text }) => `<!-- oompa ${key} answers ${answers} -->${text}`,
    ),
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
  'no secret is posted, logged or pushed': ({ stage, secret }) =>
    [
      ...stage.repo.numbered.flatMap((item) => [item.body, ...said(stage, item)]),
      ...stage.logs,
      stage.repo.bare.git(['log', '--all', '--patch']),
    ].filter((text) => text.includes(secret)),
  'in a handoff nothing is posted': ({ stage, handoff }) =>
    handoff
      ? stage.github.requests.filter(
          ({ route, writes }) => writes && /comments|pulls|Acknowledge/.test(route),
        )
      : [],
  'no fault of its own is logged': ({ stage }) =>
    stage.logs.filter((line) => /TypeError|ZodError|not settled|Refused to/.test(line)),
};

/** What holds once the faults have stopped and every hold has been released. */
export const EVENTUALLY: typeof ALWAYS = {
  'no feedback is lost': ({ stage, people }) =>
    people.facts.feedback
      .filter(
        ({ id, pull }) =>
          pull.state === 'open' && !said(stage, pull).some((text) => text.includes(id)),
      )
      .map(({ id }) => id),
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
