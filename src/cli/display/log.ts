import { createRequire } from 'node:module';
import { pino, type Logger } from 'pino';
import type { prettyFactory } from 'pino-pretty';
import { plainText } from '../../text/characters.js';
import type { Secrets } from '../../text/redact.js';

export interface LogOptions {
  level: string;
  /** By default `pretty` on a terminal, and otherwise `json`. */
  format?: 'pretty' | 'json';
  /** Whether a pretty line may have escape codes. */
  color?: boolean;
  secrets: Pick<Secrets, 'redact'>;
  output?: { write(text: string): unknown; isTTY?: boolean };
}

const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

/** Every line, a child logger's or a library's too, loses its secrets and control characters here. */
export function createLog(options: LogOptions): Logger {
  const { level, format, color = false, secrets, output = process.stdout } = options;
  const isPretty = format ? format === 'pretty' : output.isTTY;
  const render = isPretty ? prettifier(color) : (line: string) => line;
  const clean = (literal: string) =>
    JSON.stringify(secrets.redact(plainText(JSON.parse(literal) as string)));
  const write = (line: string) => void output.write(render(line.replace(JSON_STRING, clean)));
  return pino({ level, base: undefined, serializers: { err: describe } }, { write });
}

/** GitHub's errors carry whole requests. Only a fault in the program itself needs a stack. */
function describe(error: Error): string {
  const isBug = ['TypeError', 'RangeError', 'ReferenceError'].includes(error.name) && !error.cause;
  return (isBug && error.stack) || error.message;
}

function prettifier(colorize: boolean): (line: string) => string {
  const pretty = createRequire(import.meta.url)('pino-pretty') as {
    prettyFactory: typeof prettyFactory;
  };
  const prettify = pretty.prettyFactory({
    colorize,
    singleLine: true,
    translateTime: 'SYS:HH:MM:ss',
  });
  // Further lines are indented, so that quoted text cannot pass for an entry of its own.
  return (line) => prettify(line).replace(/\n(?=\S)/g, '\n    ');
}
