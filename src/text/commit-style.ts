/** How a project writes its commit messages. */
export interface CommitStyle {
  /** `conventional` is `fix(api): …`, and `area` is `net/http: …`. */
  prefix: 'conventional' | 'area' | 'none';
  /** The types that Conventional Commits may have here, and whether the history has other prefixes too. */
  types: string[];
  hasAreas: boolean;
  /** Whether the words after any prefix begin in lower case. */
  lowerCase: boolean;
  shortestSubject: number;
  longestSubject: number;
  longestLine: number;
}

const USUAL_TYPES = 'fix feat chore docs refactor perf test build ci style revert'.split(' ');

/** For a project that states no limits. Commitlint's presets have the same. */
export const ANY_STYLE: CommitStyle = {
  prefix: 'none',
  types: USUAL_TYPES,
  hasAreas: false,
  lowerCase: false,
  shortestSubject: 1,
  longestSubject: 100,
  longestLine: 100,
};

const PREFIX = /^(?:([\w./,*-]{1,40})(\([^()\n]{1,60}\))?(!?):|\[[\w./, -]{1,40}]) /;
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
  const listed = /type-enum['"]?\s*:[^]{0,80}?always[\s,'"-]*\[([^\]]*)]/
    .exec(rules)?.[1]
    ?.match(/\w+/g);
  const isAngular = /commitlint\/config-angular/.test(rules);
  const types = listed ?? USUAL_TYPES.filter((type) => !isAngular || type !== 'chore');
  const hasType = (subject: string) => types.includes(PREFIX.exec(subject)?.[1] ?? '');
  const isRule = isAngular || /config-conventional|type-enum|title-conventional/.test(rules);
  // The conventions may name them only to forbid them.
  const isAskedFor =
    /conventional[ -]?commits/i.test(guidance) &&
    !/\b(?:not|never|no|don't|avoid)\b[^.\n]{0,40}conventional[ -]?commits/i.test(guidance);
  const conventional = isRule || isAskedFor || usually(hasType);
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
    types,
    hasAreas: !isRule && !isAskedFor && !prefixed.every(hasType),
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
 * Gives a message the project's kind of prefix, if it lacks that. `type` is for Conventional Commits.
 * Only its author can name a change's area, so that is taken from the subject `before` it.
 */
export function inStyle(message: string, style: CommitStyle, type: string, before = ''): string {
  if (message.trim() === '') return message;
  const [own = '', name = '', scope = '', mark = ''] = PREFIX.exec(message) ?? [];
  const rest = message.slice(own.length);
  // A word such as "README" or "GitHub" keeps its capitals.
  const lowered = rest.replace(/^\p{Lu}\p{Ll}*(?=\s|$)/u, (word) => word.toLowerCase());
  const words = style.lowerCase ? lowered : rest;
  if (style.prefix !== 'conventional') {
    const prefix = style.prefix === 'area' ? PREFIX.exec(before)?.[0] : '';
    return own || prefix === undefined ? message : prefix + words;
  }

  const allowed = (wanted: string) =>
    style.types.find((each) => each.toLowerCase() === wanted.toLowerCase());
  const isArea = /^[a-z]/.test(name) && !/^bug(?:fix)?$/.test(name);
  if (style.types.includes(name) || (isArea && style.hasAreas)) return message;
  const chosen =
    allowed(name) ?? allowed(type) ?? allowed(type === 'chore' ? 'build' : 'fix') ?? style.types[0];
  const area = isArea && !USUAL_TYPES.includes(name) ? `(${name})` : '';
  return `${chosen}${scope || area}${mark}: ${words}`;
}
