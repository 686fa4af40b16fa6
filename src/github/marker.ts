import type { Said } from '../core/posted.js';

// It must open the text, so that one which a person quotes or mentions does not count.
const MARKER = /^<!-- oompa (\S+)(?: answers (\S+))? -->/;

export function marked({ key, answers }: Said, text: string): string {
  const answered = answers.length > 0 ? ` answers ${answers.join(',')}` : '';
  return `<!-- oompa ${key}${answered} -->\n\n${text}`;
}

export function readMarker(body: string): Said | undefined {
  const [, key, answers] = MARKER.exec(body) ?? [];
  return key ? { key, answers: answers?.split(',') ?? [] } : undefined;
}
