import { codeBlock } from '../../text/inert.js';
import { describe, paragraphs, type Brief } from './parts.js';

export function implementPrompt(issue: Brief, template: string | undefined): string {
  return paragraphs(
    'Resolve the issue below. The comments under it are from maintainers, and may answer a question of yours.',
    describe(issue),
    `## Your answer`,
    `If you would have to guess at what is wanted, answer with the outcome "question". If the issue
should not or cannot be done, answer "declined" and say why. Otherwise commit the change, answer
"done", and describe it for a reviewer. Claim only what you did and saw.`,
    template &&
      `Write the description by filling in this template. Keep its headings, and tick no box. The
worker adds the /kind line, the release note and the link to the issue.
${codeBlock(template, 'markdown')}`,
  );
}
