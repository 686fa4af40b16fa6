import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { shellQuote as quote } from '../../src/process/run.js';

export interface Behaviour {
  /** Shell commands to run in the working directory. They can read `$input` (stdin) and `$schema`. */
  shell?: string;
  delayMs?: number;
  /** Lines to print as they are, before the result. */
  lines?: string[];
  /** The structured answer, or a shell command that prints it as JSON. */
  answer?: object | string;
  text?: string;
  /** The `total_cost_usd` to report. It does not add up over resumed runs. */
  costUsd?: number;
  /** Fields that replace those of the result line. */
  result?: object;
  /** `linger` prints its result and stays; `silence` stays without one; `crash` exits without one. */
  fault?: 'linger' | 'silence' | 'crash';
  /** The first case whose `when` occurs in the prompt or the schema is played instead. */
  cases?: (Behaviour & { when: string })[];
}

/** An `answer` to feedback that gives the same reply to each id in the schema. */
export function replyToEach(action: string, text: string) {
  const rest = JSON.stringify({ action, text }).slice(1);
  return `printf '{"replies":['; comma=
for id in $(printf %s "$schema" | sed 's/.*"id":{[^}]*"enum":\\[\\([^]]*\\)\\].*/\\1/; s/,/ /g'); do
  printf '%s{"id":%s,%s' "$comma" "$id" ${quote(rest)}; comma=,
done; printf ']}'`;
}

const print = (line: string) => `printf '%s\\n' ${quote(line)}`;

function printResult({ answer, text = 'Done.', costUsd = 0.01, result }: Behaviour) {
  const fields = JSON.stringify({
    type: 'result',
    subtype: 'success',
    is_error: false,
    terminal_reason: 'completed',
    result: text,
    total_cost_usd: costUsd,
    ...(typeof answer === 'object' && { structured_output: answer }),
    ...result,
  });
  if (typeof answer !== 'string') return print(fields);
  return `printf '{"structured_output":%s,%s\\n' "$(${answer}\n)" ${quote(fields.slice(1))}`;
}

function play(behaviour: Behaviour): string {
  const { cases = [], shell, delayMs, lines = [], text = 'Done.', fault } = behaviour;
  const said = { type: 'assistant', message: { content: [{ type: 'text', text }] } };
  return [
    ...cases.map((it) => `case "$input$schema" in *${quote(it.when)}*)\n${play(it)};; esac`),
    shell && `(${shell}\n) >&2`,
    delayMs && `sleep ${delayMs / 1000}`,
    ...lines.map(print),
    fault === 'crash' && 'echo "The stub crashed." >&2; exit 1',
    fault === 'silence' && 'exec sleep 3600',
    print(JSON.stringify(said)),
    printResult(behaviour),
    fault === 'linger' ? 'exec sleep 3600' : 'exit 0',
  ]
    .filter(Boolean)
    .join('\n');
}

/**
 * Writes an executable that stands in for `claude`, and returns its path. It is one POSIX shell
 * script, so it starts at once and works in the sandbox.
 */
export async function stubClaude(directory: string, behaviour: Behaviour = {}) {
  const path = join(directory, `claude-${randomUUID()}`);
  const script = `#!/bin/sh
PATH="$PATH:/usr/bin:/bin"
session="stub-$$" schema= previous=
for argument; do
  case "$argument" in --version) echo '0.0.0 (stub)'; exit 0;; esac
  case "$previous" in --resume) session=$argument;; --json-schema) schema=$argument;; esac
  previous=$argument
done
input=$(cat)
printf '{"type":"system","subtype":"init","session_id":"%s","model":"stub"}\\n' "$session"
${play(behaviour)}
`;
  await writeFile(path, script, { mode: 0o755 });
  return path;
}
