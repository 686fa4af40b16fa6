import { plainText } from '../../text/characters.js';

/** Tells a person what went wrong, with no stack trace. */
export function printError(error: unknown): void {
  const message = error instanceof Error ? error.message : String(error);
  process.stderr.write(`error: ${plainText(message).trim()}\n`);
}
