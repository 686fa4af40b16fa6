const REDACTED = '[redacted]';

const PREFIX = /(?:gh[pousr]|github_pat)_/;
/** Not in the middle of a word such as `highs_`, unless what follows is a whole token. */
const START = `(?<![a-z])|(?<=\\\\[a-z]|%[\\da-fA-F]{2}|\\[[\\d;]{0,20}m)|(?=${PREFIX.source}(?:[A-Za-z\\d]{36}|\\d+_eyJ))`;
/** A long run of letters and digits, or an App's id and a JWT. Words between underscores are neither. */
const RANDOM = /[A-Za-z\d]{20}|\d+_[\w.-]{0,20}[A-Z]/;
const GITHUB_TOKEN = new RegExp(
  `(?=g)(?:${START})${PREFIX.source}(?=${RANDOM.source})[\\w.-]{19,}[\\w-]`,
  'g',
);

/** A shorter value would be found in ordinary text. */
const SHORTEST_SECRET = 8;
/** An expired token is still hidden for a while, since clocks differ. */
const GRACE_MS = 15 * 60_000;
const STRIDE = 16;

/** The worker's own secrets, in each form in which they might be written out. */
export class Secrets {
  readonly #expiries = new Map<string, number>();
  readonly #now: () => number;
  #search: ((text: string) => string[]) | undefined;

  constructor(now: () => number = Date.now) {
    this.#now = now;
  }

  /** A value with an `expiresAt` is forgotten some time after that, when another is added. */
  add(value: string, { expiresAt = Infinity } = {}): void {
    for (const [form, expiry] of this.#expiries) {
      if (expiry + GRACE_MS < this.#now()) this.#expiries.delete(form);
    }
    for (const form of formsOf(value)) {
      this.#expiries.set(form, Math.max(expiresAt, this.#expiries.get(form) ?? 0));
    }
    this.#search = undefined;
  }

  /** Hides the worker's secrets, and anything else shaped like a GitHub token. */
  redact(text: string): string {
    return this.#formsIn(text)
      .sort((a, b) => b.length - a.length)
      .reduce((rest, form) => rest.replaceAll(form, REDACTED), text)
      .replace(GITHUB_TOKEN, REDACTED);
  }

  /** Goes by value alone, so that a token among a repository's fixtures does not count. */
  foundIn(data: string | Buffer): boolean {
    return this.#formsIn(data.toString()).length > 0;
  }

  #formsIn(text: string): string[] {
    this.#search ??= searchFor([...this.#expiries.keys()]);
    return this.#search(text);
  }
}

function formsOf(written: string): string[] {
  const value = written.trim();
  if (value.length < SHORTEST_SECRET) return [];
  const isKey = value.includes('-----BEGIN');
  const keyLines = isKey ? (value.match(/[A-Za-z\d+/]{24,}/g) ?? []) : [];
  // As the `base64` command prints it. A key's first line is the same for many keys.
  const base64Lines = Buffer.from(value).toString('base64').match(/.{76}/g) ?? [];
  return [
    value,
    JSON.stringify(value).slice(1, -1),
    ...keyLines,
    ...base64Lines.slice(isKey ? 1 : 0),
    ...[0, 1, 2].map((skip) => base64Within(value, skip)),
  ].filter((form) => form.length >= SHORTEST_SECRET);
}

/** What is sure to appear in the base64 of a longer text, such as `user:token`, at one alignment. */
function base64Within(value: string, skip: number): string {
  const bytes = Buffer.from(value).subarray(skip);
  return bytes.subarray(0, bytes.length - (bytes.length % 3)).toString('base64');
}

/**
 * Looks for hundreds of forms in one pass. Wherever a long form lies in a text, one of the last
 * STRIDE pieces of it starts at a multiple of STRIDE, so only those places need a look-up.
 */
function searchFor(forms: string[]): (text: string) => string[] {
  const short = forms.filter((form) => form.length < 2 * STRIDE);
  const byPiece = new Map<string, string[]>();
  for (const form of forms.filter((form) => form.length >= 2 * STRIDE)) {
    for (let end = form.length; end > form.length - STRIDE; end--) {
      const piece = form.slice(end - STRIDE, end);
      byPiece.set(piece, [...(byPiece.get(piece) ?? []), form]);
    }
  }
  return (text) => {
    const candidates = new Set(short);
    for (let at = 0; at < text.length; at += STRIDE) {
      byPiece.get(text.slice(at, at + STRIDE))?.forEach((form) => candidates.add(form));
    }
    return [...candidates].filter((form) => text.includes(form));
  };
}
