import type { SettingsReader } from './reader.js';

const CREDENTIAL =
  /^(?:PRIVATE_KEY(?:_PATH)?|G(?:ITHUB|H)_TOKEN|ANTHROPIC_(?:API_KEY|AUTH_TOKEN)|CLAUDE_CODE_OAUTH_TOKEN|GOOGLE_APPLICATION_CREDENTIALS)$/i;

/** A value may hold commas, as in `GOPROXY=https://proxy,direct`: a comma parts only before a name. */
const SEPARATOR = /\n|,\s*(?=[A-Za-z_]\w*=|[A-Z_][A-Z\d_]*\s*(?:,|$))/;

/** The variables that `--sandbox-env` passes to the agent. No message repeats a value. */
export function readSandboxEnv(reader: SettingsReader): Record<string, string> {
  const given = reader.given('sandboxEnv');
  if (!given) return {};
  const entries = given.text
    .split(SEPARATOR)
    .flatMap((entry) => (entry.includes('=') ? entry.trim() : entry.split(/[\s,]+/)))
    .filter(Boolean)
    .map((entry) => reader.attempt(given.source, () => readEntry(entry, reader)));
  return Object.fromEntries(entries.filter((entry) => entry !== undefined));
}

function readEntry(entry: string, reader: SettingsReader): [string, string] {
  const [, name, written] = /^([A-Za-z_]\w*)(?:=(.*))?$/.exec(entry) ?? [];
  if (!name) throw new Error('write each variable as NAME or NAME=value');
  const value = written ?? reader.variable(name);
  if (CREDENTIAL.test(name) || reader.secrets.foundIn(value ?? '')) {
    throw new Error(`${name} is a credential of the worker's, and the agent never gets one`);
  }
  if (value === undefined) throw new Error(`${name} is not set. Set it, or write ${name}=value`);
  return [name, value];
}
