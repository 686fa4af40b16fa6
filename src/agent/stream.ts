import type { AgentEvent } from './events.js';
import { amount, fields, list, parseFields, string, type Fields } from './fields.js';
import { LineSplitter } from './lines.js';
import { readResult, type Result } from './result.js';

export const MAX_LINE_MIB = 32;
const PREVIEW_LENGTH = 1000;
const SUBJECT_KEYS = ['command', 'file_path', 'pattern', 'url', 'query', 'description', 'path'];

/** Turns the CLI's `stream-json` output into events. Whatever it does not know, it passes over. */
export class StreamReader {
  sessionId: string | undefined;
  /** The last result so far. */
  result: Result | undefined;
  model: string | undefined;
  #apiError = '';
  /** The answer, if giving it was the model's last act. A result that is over budget lacks it. */
  #answer: unknown;
  /** The subjects of the calls that have no result yet, since a denial names only the call's id. */
  readonly #subjects = new Map<string, string>();
  readonly #denied = new Set<string>();
  readonly #lines = new LineSplitter(
    MAX_LINE_MIB * 2 ** 20,
    (line) => this.#read(parseFields(line)),
    () => this.#notice(`Skipped a line of output longer than ${MAX_LINE_MIB} MiB`),
  );

  constructor(private readonly emit: (event: AgentEvent) => void) {}

  push(chunk: Buffer): void {
    this.#lines.push(chunk);
  }

  end(): void {
    this.#lines.flush();
  }

  #read(line: Fields): void {
    const blocks = list(fields(line.message).content).map(fields);
    switch (line.type) {
      case 'system':
        return this.#readSystem(line);
      case 'assistant':
        this.#apiError = string(line.error);
        // The CLI words a provider's error as if the model had said it. The result repeats it.
        if (this.#apiError) return;
        this.model = string(fields(line.message).model) || this.model;
        return blocks.forEach((block) => this.#readAssistant(block));
      case 'user':
        return blocks.forEach((block) => this.#readUser(block));
      case 'result':
        list(line.permission_denials).forEach((denial) => this.#deny(fields(denial)));
        this.result = readResult(line, this.#apiError, this.#answer);
    }
  }

  #readSystem(line: Fields): void {
    switch (line.subtype) {
      case 'init':
        this.sessionId = string(line.session_id);
        return this.emit({ type: 'session', id: this.sessionId, model: string(line.model) });
      case 'permission_denied':
        return this.#deny(line);
      case 'api_retry': {
        const cause = amount(line.error_status) ?? 'no answer';
        const count = `${amount(line.attempt) ?? '?'} of ${amount(line.max_retries) ?? '?'}`;
        return this.#notice(`The model request failed (${cause}); retry ${count}`);
      }
      case 'model_fallback':
        return this.#notice(
          `Switched from ${string(line.original_model)} to ${string(line.fallback_model)}`,
        );
      case 'compact_boundary':
        return this.#notice('Summarised the conversation to make room');
    }
  }

  #readAssistant(block: Fields): void {
    if (block.type === 'text') {
      this.emit({ type: 'text', text: string(block.text) });
    } else if (block.type === 'tool_use') {
      const id = string(block.id);
      const subject = subjectOf(block.input);
      this.#subjects.set(id, subject);
      this.#answer = block.name === 'StructuredOutput' ? block.input : undefined;
      this.emit({ type: 'tool-call', id, tool: string(block.name), subject });
    }
  }

  #readUser({ type, tool_use_id, content, is_error }: Fields): void {
    if (type !== 'tool_result') return;
    const id = string(tool_use_id);
    const output = outputOf(content);
    // Copied, because a slice would keep the whole output in memory.
    const preview = Buffer.from(output.slice(0, PREVIEW_LENGTH)).toString();
    this.#subjects.delete(id);
    this.emit({ type: 'tool-result', id, preview, lines: countLines(output), failed: !!is_error });
  }

  /** The CLI may report a denial as it happens, in the result, or both. */
  #deny(denial: Fields): void {
    const id = string(denial.tool_use_id);
    if (this.#denied.has(id)) return;
    this.#denied.add(id);
    const subject = this.#subjects.get(id) ?? subjectOf(denial.tool_input);
    this.emit({ type: 'tool-denied', tool: string(denial.tool_name), subject });
  }

  #notice(text: string): void {
    this.emit({ type: 'notice', text });
  }
}

function subjectOf(input: unknown): string {
  const values = fields(input);
  return SUBJECT_KEYS.map((key) => string(values[key])).find(Boolean) ?? '';
}

function outputOf(content: unknown): string {
  if (!Array.isArray(content)) return string(content);
  return content.map((block) => string(fields(block).text)).join('\n');
}

function countLines(text: string): number {
  let count = text === '' || text.endsWith('\n') ? 0 : 1;
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) count++;
  return count;
}
