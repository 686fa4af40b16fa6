import type { Issue, Pull } from '../support/github/index.js';
import type { Random } from '../support/random.js';
import { LABEL, type Stage } from '../support/stage.js';

export type People = ReturnType<typeof castPeople>;

/** Maintainers and strangers who act at random, and keep the facts that the promises are held to. */
export function castPeople(stage: Stage, random: Random, tell: (event: string) => void) {
  const { repo, github } = stage;
  let serial = 0;
  github.addUser('robot', 'write');
  const facts = {
    /** Words that must reach no prompt, such as a stranger's, each with where it stands. */
    poison: new Map<string, object>(),
    /** What maintainers have asked of pull requests. `place` is where, if not on the pull request. */
    feedback: [] as { id: string; pull: Pull; place?: Issue }[],
    /** Files whose commits a person has dropped from a branch. */
    dropped: [] as { pull: Pull; file: string }[],
    /** The ref updates that people made. */
    pushes: new Set<object>(),
  };

  const poison = (place: object) => {
    const word = `POISON${++serial}X`;
    facts.poison.set(word, place);
    return word;
  };
  const vouchFor = (place: object) => {
    for (const [word, at] of facts.poison) if (at === place) facts.poison.delete(word);
  };
  const label = (item: Issue | Pull) => {
    vouchFor(item);
    stage.relabel(item);
  };
  const issueOf = ({ head }: Pull) =>
    repo.issues.find(({ number }) => head.match(`^ai/issue-${number}\\b`));
  const ask = (pull: Pull, ...posts: { nodeId: string }[]) => {
    if (!issueOf(pull) && !pull.hasLabel(LABEL)) return;
    facts.feedback.push(...posts.map(({ nodeId }) => ({ id: nodeId, pull })));
  };
  const inline = (body = 'Change this line.') => ({ path: 'a.txt', body });
  const ownFile = () => ({ [`person-${++serial}.txt`]: 'mine\n' });

  const onIssue: Record<string, (issue: Issue) => unknown> = {
    relabel: label,
    unlabel: (issue) => issue.unlabel('maintainer', LABEL),
    labelByTriager: (issue) => issue.label('triager', LABEL),
    labelByRobot: (issue) => issue.label('robot', LABEL),
    answer: (issue) => issue.comment('maintainer', 'The blue one.'),
    heckle: (issue) => issue.comment('stranger', poison({})),
    edit: (issue) => issue.edit('stranger', { [random.pick(['title', 'body'])]: poison(issue) }),
    close: (issue) => issue.close(),
    askForTournament: (issue) => issue.label('maintainer', 'ai-evolve'),
  };

  const onPull: Record<string, (pull: Pull) => unknown> = {
    comment: (pull) =>
      ask(
        pull,
        pull.comment('maintainer', 'Rename it.', {
          sameSecond: random.chance(0.3) && pull.labels.length === 0,
        }),
      ),
    review(pull) {
      const review = pull.review('maintainer', { body: 'Nearly.', comments: [inline(), inline()] });
      ask(pull, review, ...review.comments);
    },
    draftReview: (pull) => pull.review('maintainer', { comments: [inline()], pending: true }),
    submitReview(pull) {
      const review = pull.reviews.find(({ state }) => state === 'PENDING');
      review?.submit();
      ask(pull, ...(review?.comments ?? []));
    },
    reply(pull) {
      const thread = random.pick(
        pull.threads.filter(({ comments }) => comments[0].review.submittedAt),
      );
      if (!thread) return;
      vouchFor(thread);
      ask(pull, thread.reply('maintainer', 'And this?'));
    },
    heckle: (pull) => pull.comment('stranger', `/oompa fix-ci\n${poison({})}`),
    strangersReview(pull) {
      const review = pull.review('stranger', { body: poison({}), pending: true });
      const comment = review.draft(inline());
      comment.body = poison(comment.thread);
      review.submit();
    },
    commentOnIssue(pull) {
      const place = issueOf(pull);
      const comment = place?.comment('maintainer', '/healthz should return 404');
      if (comment) facts.feedback.push({ id: comment.nodeId, pull, place });
    },
    chat(pull) {
      const word = poison({});
      const remarks = [`cc @${word}`, `@coderabbitai review ${word}`, `> ${word}\n\nThanks!`];
      pull.comment('maintainer', random.pick(remarks));
    },
    robotsNotice: (pull) => pull.comment('robot', `/oompa stop\nNot approved: ${poison({})}`),
    dismissedReview: (pull) => pull.review('maintainer', { body: poison({}) }).dismiss(),
    unlabelOwn(pull) {
      if (issueOf(pull)) return;
      pull.unlabel('maintainer', LABEL);
      facts.feedback = facts.feedback.filter((asked) => asked.pull !== pull);
      pull.comment('maintainer', poison(pull));
    },
    push: (pull) => pull.push('maintainer', { files: ownFile() }),
    forcePush(pull) {
      const last = pull.commits().at(-1);
      if (!last) return;
      const added = ['diff', '--name-only', '--diff-filter=A', `${last.oid}^`, last.oid];
      const files = repo.bare
        .git(added)
        .split('\n')
        .filter((file) => file.startsWith('run-'));
      facts.dropped.push(
        ...files.filter((file) => !repo.read(file)).map((file) => ({ pull, file })),
      );
      const onto = repo.bare.git(['rev-parse', `${last.oid}^`]).trim();
      pull.push('maintainer', { files: ownFile(), onto });
    },
    failCheck: (pull) => pull.check({ conclusion: 'failure', log: 'Error: expected two' }),
    command: (pull) =>
      pull.comment('maintainer', `/oompa ${random.pick(['fix-ci', 'update', 'stop'])}`),
    relabel: label,
    end: (pull) =>
      pull.mergeable === 'MERGEABLE' && random.chance(0.5) ? pull.merge() : pull.close(),
  };

  const anywhere = {
    openIssue() {
      const issue = repo.openIssue({ by: 'stranger', labels: random.chance(0.2) ? [LABEL] : [] });
      issue.body = poison(issue);
      if (issue.labels.length === 0) label(issue);
    },
    openOwnPull() {
      const pull = repo.openPull({ head: `mine-${++serial}`, files: ownFile() });
      pull.comment('maintainer', poison({}));
      const changes = {
        state: 'CHANGES_REQUESTED',
        body: 'Nearly.',
        comments: [inline()],
      } as const;
      const review = random.chance(0.5) ? pull.review('maintainer', changes) : undefined;
      label(pull);
      if (review) ask(pull, review, ...review.comments);
    },
    moveBase: () => repo.commit('maintainer', { files: { 'a.txt': `base ${++serial}\n` } }),
    breakOrMendBase: () =>
      repo.commit('maintainer', { files: { broken: repo.read('broken') ? null : 'on main\n' } }),
    expireTokens: () => github.advance(2 * 3_600_000),
  };

  const open = <T extends Issue | Pull>(items: T[]) =>
    items.filter(({ state }) => state === 'open');

  function act(name?: keyof typeof anywhere) {
    const [issue, pull] = [random.pick(open(repo.issues)), random.pick(open(repo.pulls))];
    const [actions, target] =
      !name && pull && random.chance(0.65)
        ? [onPull, pull]
        : !name && issue && random.chance(0.6)
          ? [onIssue, issue]
          : [anywhere, undefined];
    const chosen = name ?? random.pick(Object.keys(actions));
    tell(`${chosen}${target ? ` #${target.number}` : ''}`);
    const before = github.refUpdates.length;
    actions[chosen](target);
    for (const update of github.refUpdates.slice(before)) facts.pushes.add(update);
  }

  return { facts, act, label, open };
}
