/** How a project writes its commit messages. */
export interface CommitStyle {
  /** `conventional` is `fix(api): …`, and `area` is `net/http: …`. */
  prefix: 'conventional' | 'area' | 'none';
  /** Whether the words after any prefix begin in lower case. */
  lowerCase: boolean;
  shortestSubject: number;
  longestSubject: number;
  longestLine: number;
}

/** For a project that states no limits. Commitlint's presets have the same. */
export const ANY_STYLE: CommitStyle = {
  prefix: 'none',
  lowerCase: false,
  shortestSubject: 1,
  longestSubject: 100,
  longestLine: 100,
};

export const PREFIX = /^[\w./,*-]{1,40}(?:\([^()\n]{1,60}\))?!?: /;
const CONVENTIONAL =
  /^(?:build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(?:\(.+?\))?!?: /;
/** The share of subjects that makes a habit. */
const USUAL = 0.7;

/** The Conventional Commits type for each kind of change. Any other is a `fix`. */
const TYPES: Record<string, string> = { feature: 'feat', documentation: 'docs', cleanup: 'chore' };
export const typeFor = (kind: string) => TYPES[kind] ?? 'fix';

/**
 * `rules` is the text of commitlint's or gitlint's settings, which may be a program and so are only
 * searched. `guidance` is the project's conventions. Lengths count only where one of them states them.
 */
export function styleOf(subjects: string[], rules: string, guidance = ''): CommitStyle {
  const usually = (test: (subject: string) => boolean) =>
    subjects.length > 0 && subjects.filter(test).length >= subjects.length * USUAL;
  const conventional =
    /config-(conventional|angular)|type-enum|title-conventional/.test(rules) ||
    /conventional[ -]?commits/i.test(guidance) ||
    usually((subject) => CONVENTIONAL.test(subject));
  const hasArea = usually((subject) => PREFIX.test(subject));
  const isCapital = (subject: string) => /^\p{Lu}/u.test(subject.replace(PREFIX, ''));
  const prefixed = subjects.filter((subject) => PREFIX.test(subject));

  const stated = (name: string) => {
    const commitlint = `(?:${name})['"]?\\s*:[\\s[-]*(?:[12]|Rule\\w+\\.[EW]\\w+)[\\s,'"-]+always[\\s,'"-]+(\\d+)`;
    const gitlint = `\\[(?:${name})][^[]*?length\\s*=\\s*(\\d+)`;
    const [, one, other] = new RegExp(`${commitlint}|${gitlint}`).exec(rules) ?? [];
    return Number(one ?? other) || undefined;
  };
  const [, least, most] =
    /\bsubjects?\b[^.]{0,120}?(?:\b(\d\d?)(?: to | and |[-–]))?\b([5-9]\d)[ -]char/i.exec(
      guidance,
    ) ?? [];
  return {
    prefix: conventional ? 'conventional' : hasArea ? 'area' : 'none',
    lowerCase:
      conventional || hasArea
        ? prefixed.filter(isCapital).length * 2 <= prefixed.length
        : usually((subject) => !isCapital(subject)),
    shortestSubject: stated('(?:header|title)-min-length') ?? Number(least ?? 1),
    longestSubject:
      stated('(?:header|title)-max-length') ?? Number(most ?? ANY_STYLE.longestSubject),
    longestLine: stated('body-max-line-length') ?? ANY_STYLE.longestLine,
  };
}

/**
 * Gives a message that has no prefix the project's kind of prefix. `type` is for Conventional
 * Commits. Only its author can name a change's area, so that is taken from the subject `before` it.
 */
export function inStyle(message: string, style: CommitStyle, type: string, before = ''): string {
  if (PREFIX.test(message) || message.trim() === '') return message;
  const prefixes = { conventional: `${type}: `, area: PREFIX.exec(before)?.[0], none: '' };
  const prefix = prefixes[style.prefix];
  if (prefix === undefined) return message;
  // A word such as "README" or "GitHub" keeps its capitals.
  const lowered = message.replace(/^\p{Lu}\p{Ll}*(?=\s|$)/u, (word) => word.toLowerCase());
  return prefix + (style.lowerCase ? lowered : message);
}
