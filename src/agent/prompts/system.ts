import type { CommitStyle } from '../../text/commit-style.js';
import { codeBlock } from '../../text/inert.js';
import { paragraphs } from '../../text/paragraphs.js';
import { commandList } from './parts.js';

export interface Rules {
  repository: string;
  conventions: { path: string; text: string }[];
  instructions: string;
  verify: string[];
  style: CommitStyle;
  usesLfs: boolean;
}

/** What holds for every run in a repository. It stays the same, so that the prompt cache holds. */
export function systemPrompt(rules: Rules): string {
  const { repository, conventions, instructions, verify } = rules;
  const { prefix, shortestSubject, longestSubject } = rules.style;
  return paragraphs(
    `You are Oompa, working unattended in a git worktree of ${repository}. You have no credentials
and no Docker. Do not push or call GitHub: the worker publishes your commits and your answer.`,
    `Make the smallest change that does the job well, with tests where the project has them. Never
weaken a test or a check to get it to pass. A new file that you do not add to git is left out.`,
    `Commit your work on the current branch, as new commits: never amend or rebase what was there
before. Write subjects, and a pull request's title, in the style of the project's \`git log\`, with
${shortestSubject > 1 ? `${shortestSubject} to` : 'at most'} ${longestSubject} characters and no trailing period. A blank line follows, then a
body wrapped at 72 that says why. Add no Signed-off-by, Co-authored-by or "Fixes" line.`,
    prefix === 'conventional' &&
      'The project uses Conventional Commits, as in "fix: handle an empty list".',
    rules.usesLfs &&
      `Files that \`.gitattributes\` gives to Git LFS are only pointers here. You can neither read nor add
nor change them, so decline a task that needs that, and say why.`,
    verify.length > 0 &&
      `Before you finish, run ${commandList(verify)} and fix what you broke. The worker runs the same
in a fresh clone of your commits, so nothing outside them can make a check pass.`,
    instructions && `# The maintainers' instructions\n\n${instructions}`,
    ...conventions.map(
      ({ path, text }) => `# The project's conventions: ${path}\n\n${codeBlock(text, 'markdown')}`,
    ),
  );
}
