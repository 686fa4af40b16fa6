import type { Posted } from './posted.js';
import type { Hold } from './record.js';

// It must open the text, so that one which a person quotes or mentions does not count.
const MARKER = /^<!-- oompa (\S+)(?: answers (\S+))? -->/;

export function marked({ key, answers }: Posted, text: string): string {
  const answered = answers.length > 0 ? ` answers ${answers.join(',')}` : '';
  return `<!-- oompa ${key}${answered} -->\n\n${text}`;
}

export function readMarker(body: string): Posted | undefined {
  const [, key, answers] = MARKER.exec(body) ?? [];
  return key ? { key, answers: answers?.split(',') ?? [] } : undefined;
}

/** The topics of the comments that announce a hold. They are on GitHub, so they never change. */
const HOLD_TOPICS: [topic: RegExp, kind: Hold['kind']][] = [
  [/^stopped$/, 'stopped'],
  [/^blocked$/, 'refused'],
  [/^run-cap$/, 'budget'],
  [/^question-\d+$/, 'question'],
];

/**
 * The hold that an attempt's comments announce. A question's comment stays after it has been
 * answered, so the caller must tell whether the work has gone past it.
 */
export function holdIn(posted: readonly Posted[], attemptId: string): Hold | undefined {
  const prefix = `${attemptId}:`;
  const topics = posted.flatMap(({ key }) =>
    key.startsWith(prefix) ? key.slice(prefix.length) : [],
  );
  const [, kind] = HOLD_TOPICS.find(([topic]) => topics.some((each) => topic.test(each))) ?? [];
  return kind && { kind };
}
