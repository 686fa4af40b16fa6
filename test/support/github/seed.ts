import type { Repository } from './repository.js';

export interface SeedOptions {
  by?: string;
  /** Put on each issue by `maintainer`. */
  issueLabels?: string[];
  pullLabels?: string[];
  branch?: (issueNumber: number) => string;
  body?: (issueNumber: number) => string;
}

/** Opens `count` issues, each with an open pull request by the bot, using one git process. */
export function seedPulls(repository: Repository, count: number, options: SeedOptions = {}) {
  const {
    by = repository.world.bot,
    issueLabels = ['good-for-ai'],
    pullLabels = [],
    branch = (number) => `ai/issue-${number}`,
    body = (number) => `Fixes #${number}`,
  } = options;
  const issues = Array.from({ length: count }, () => repository.openIssue({ labels: issueLabels }));
  const oids = repository.bare.write(
    issues.map(({ number, createdAt }) => ({
      parent: repository.tip(),
      files: { [`fix-${number}.txt`]: 'fixed\n' },
      message: `Fix #${number}`,
      by,
      at: createdAt,
    })),
  );
  return issues.map(({ number, title }, index) => {
    const head = branch(number);
    repository.push(by, head, oids[index]);
    return repository.openPull({ by, head, title, body: body(number), labels: pullLabels });
  });
}
