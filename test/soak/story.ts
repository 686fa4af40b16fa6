import { setTimeout as sleep } from 'node:timers/promises';
import { agentNotes, LABEL } from '../support/deployment.js';
import type { Random } from '../support/random.js';
import type { Issue, Pull, Repository } from '../support/github/index.js';
import type { Post } from '../support/github/post.js';
import { saidOn, statusesOn } from '../support/stage.js';

/** For each issue: its pull request, three replies and the merge. */
export const MILESTONES = 5;
const LONGEST_PAUSE_MS = 2000;

/** One issue as its maintainer lives it: a label, feedback of three kinds, and the merge. */
export class Story {
  private readonly issue: Issue;
  private readonly feedback: Post[] = [];

  constructor(
    private readonly repo: Repository,
    private readonly chance: Random,
  ) {
    this.issue = repo.openIssue({ by: 'stranger', body: 'The widget is wrong.' });
  }

  async play(waitFor: (condition: () => unknown) => Promise<void>) {
    const pause = () => sleep(this.chance.below(LONGEST_PAUSE_MS));
    this.issue.label('maintainer', LABEL);
    await waitFor(() => this.pulls.length > 0);
    const [pull] = this.pulls;
    const path = `ai-issue-${this.issue.number}.txt`;
    const sources = [
      (body: string) => pull.comment('maintainer', body),
      (body: string) => pull.review('maintainer', { state: 'CHANGES_REQUESTED', body }),
      (body: string) => pull.review('maintainer', { comments: [{ path, body }] }).comments[0],
    ];
    for (const [index, give] of this.chance.shuffled(sources).entries()) {
      await pause();
      this.feedback.push(give(`wish-${index}`));
    }
    await waitFor(() => this.answered.length === sources.length);
    // A second reply needs the time to show itself.
    await pause();
    pull.merge('maintainer');
  }

  get milestones() {
    return Math.min(1, this.pulls.length) + this.answered.length + Number(this.merged);
  }

  get merged() {
    return this.pulls[0]?.state === 'merged';
  }

  /** What went wrong, as links to where it can be seen. */
  faults() {
    const { issue, pulls, feedback } = this;
    const heard = pulls[0] ? agentNotes(pulls[0]) : [];
    const urls = (list: { url: string }[]) => list.map(({ url }) => url);
    const markers = this.said.map((body) => body.split('\n')[0]);
    return {
      pulls: urls(pulls.slice(1)),
      replies: [
        ...urls(feedback.filter((post) => this.repliesTo(post).length > 1)),
        ...markers.filter((marker, index) => markers.indexOf(marker) < index),
      ],
      statuses: urls([issue, ...pulls].filter((place) => statusesOn(place).length > 1)),
      lost: urls(
        feedback.filter((post) => !this.answered.includes(post) || !heard.includes(post.body)),
      ),
    };
  }

  private get pulls(): Pull[] {
    return this.repo.pulls.filter((pull) => pull.closes(this.issue));
  }

  private get said() {
    const places = this.pulls.flatMap((pull) => [pull, ...pull.threads]);
    return [this.issue, ...places].flatMap(saidOn);
  }

  private get answered() {
    return this.feedback.filter((post) => this.repliesTo(post).length > 0);
  }

  private repliesTo({ nodeId }: Post) {
    return this.said.filter((body) =>
      / answers (\S+) -->/.exec(body)?.[1].split(',').includes(nodeId),
    );
  }
}
