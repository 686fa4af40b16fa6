import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'dotenv';
import { Secrets } from '../text/redact.js';
import {
  DECLARATIONS,
  type Declaration,
  type SettingName,
  type SettingValues,
} from './declarations.js';
import { suggestion } from './suggestion.js';
import { unreadNames } from './unread-lines.js';
import type { Place } from './values.js';

export interface Sources extends Place {
  /** A command's `opts()`. */
  flags: Record<string, unknown>;
  env: Record<string, string | undefined>;
}

export class SettingsError extends Error {
  override name = 'SettingsError';

  constructor(readonly problems: string[]) {
    super(
      [
        'Oompa cannot start with these settings:',
        ...problems.map((problem) => `  - ${problem}`),
        '',
        '`oompa setup` registers a GitHub App and writes .env; docs/settings.md lists every setting.',
        '`npm run demo` shows Oompa at work and needs no account.',
      ].join('\n'),
    );
  }
}

const UNQUOTED_KEY =
  /(?<=PRIVATE_KEY[ \t]*=)\s*(-----BEGIN [A-Z ]+-----[^-]+-----END [A-Z ]+-----)/;
const KEY_AS_PEM_OR_BASE64 = /PRIVATE KEY-----|^LS0tLS1CRUdJT/;
const ALL: Declaration[] = Object.values(DECLARATIONS);

/** Reads settings from flags, the environment and `.env`, and gathers what is wrong with them. */
export class SettingsReader {
  /** Every secret that is set, also those that another source overrides. */
  readonly secrets = new Secrets();
  readonly envFile: string;
  readonly #sources: Sources;
  readonly #problems = new Set<string>();
  readonly #file: Record<string, string>;

  constructor(sources: Sources) {
    this.#sources = sources;
    this.envFile = join(sources.cwd, '.env');
    this.#file = this.attempt(this.envFile, () => this.#readEnvFile()) ?? {};
    for (const { variable } of ALL.filter(({ secret }) => secret)) {
      this.secrets.add(unquoted(sources.env[variable]));
      this.secrets.add(unquoted(this.#file[variable]));
    }
  }

  /** A setting's value. A wrong one is noted for `finish`, and the default stands in until then. */
  get<Name extends SettingName>(name: Name): SettingValues[Name] {
    const declaration: Declaration = DECLARATIONS[name];
    const read = (text: string) => {
      if (text === '') throw new Error('the value is empty');
      if (!declaration.secret && KEY_AS_PEM_OR_BASE64.test(text)) {
        throw new Error('this looks like a private key, which belongs in PRIVATE_KEY');
      }
      return declaration.parse(text, this.#sources);
    };
    const given = this.given(name);
    const value = given && this.attempt(given.source, () => read(given.text));
    return (value ?? (declaration.default && read(declaration.default))) as SettingValues[Name];
  }

  /** A setting as it was typed, and where. */
  given(name: SettingName): { text: string; source: string; inFile: boolean } | undefined {
    const { flag, variable }: Declaration = DECLARATIONS[name];
    const long = flag?.split(' ')[0] ?? '';
    const key = long.slice(2).replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
    const typed = this.#sources.flags[key];
    if (typed !== undefined)
      return { text: [typed].flat().map(String).join('\n').trim(), source: long, inFile: false };

    const text = this.variable(variable);
    if (text === undefined) return undefined;
    const inFile = unquoted(this.#sources.env[variable]) === '';
    return { text, source: inFile ? `${variable} in .env` : variable, inFile };
  }

  /** An empty variable counts as unset, as Compose files and templates leave them. */
  variable(name: string): string | undefined {
    return unquoted(this.#sources.env[name]) || unquoted(this.#file[name]) || undefined;
  }

  /** Runs `read`. If it throws, notes the reason under `source` and gives `undefined`. */
  attempt<Value>(source: string, read: () => Value): Value | undefined {
    try {
      return read();
    } catch (error) {
      this.complain(`${source}: ${(error as Error).message}`);
      return undefined;
    }
  }

  complain(problem: string): void {
    this.#problems.add(problem);
  }

  /** A misspelt cap or list of repositories must not quietly give way to its default. */
  checkSpelling(): void {
    const known = ALL.map(({ variable }) => variable);
    for (const name of Object.keys({ ...this.#sources.env, ...this.#file })) {
      const isOurs =
        /^(oompa[_-]|--)/i.test(name) || (name in this.#file && known.includes(name.toUpperCase()));
      if (!isOurs || known.includes(name)) continue;
      const meant = suggestion(name, known);
      if (meant) this.complain(`${name} is not a setting. Did you mean ${meant}?`);
      else if (name in this.#file) this.complain(`${name} in .env is not a setting`);
    }
  }

  /** Throws a SettingsError if anything was wrong. */
  finish(): void {
    if (this.#problems.size > 0) throw this.error();
  }

  error(): SettingsError {
    return new SettingsError([...this.#problems].map((problem) => this.secrets.redact(problem)));
  }

  #readEnvFile(): Record<string, string> {
    let text: string;
    try {
      text = readFileSync(this.envFile, 'utf8');
    } catch (error) {
      // A folder named .env is a Python environment, and none of ours.
      if (['ENOENT', 'EISDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return {};
      throw error;
    }
    if (text.includes('\0')) throw new Error('it is not UTF-8 text. Save it as UTF-8');
    const quoted = text.replace(UNQUOTED_KEY, '"$1"');
    const variables = parse(quoted);
    for (const name of unreadNames(quoted, variables))
      this.complain(`${name} in .env: write it as ${name}=value, on a line of its own`);
    return variables;
  }
}

/** Docker's `--env-file` leaves the quotes on a value. */
function unquoted(text = ''): string {
  return text
    .trim()
    .replace(/^(?:"([^]*)"|'([^]*)'|“([^]*)”)$/, '$1$2$3')
    .trim();
}
