import type { IncomingHttpHeaders } from 'node:http';

export interface ToolResult {
  text: string;
  failed: boolean;
}

/** One request to the Messages API, with the parts that scripts and tests ask about. */
export interface ModelRequest {
  url: string;
  headers: IncomingHttpHeaders;
  body: Body;
  model: string;
  /** The latest prompt, without the CLI's own reminders. */
  prompt: string;
  /** All text of all messages, tool calls and their results included. */
  conversation: string;
  system: string;
  tools: string[];
  /** The JSON Schema of the answer, if one is asked for. */
  schema: JsonSchema | undefined;
  /** How many turns the model has taken since the latest prompt. */
  turn: number;
  /** The last tool result since the latest prompt. */
  lastResult: ToolResult | undefined;
}

export interface JsonSchema {
  properties?: Record<string, JsonSchema>;
  items?: JsonSchema;
  enum?: unknown[];
  [keyword: string]: unknown;
}

interface Block {
  type: string;
  text?: string;
  content?: Content;
  input?: unknown;
  is_error?: boolean;
}

type Content = string | Block[];

interface Body {
  model?: string;
  stream?: boolean;
  system?: Content;
  messages?: { role: string; content: Content }[];
  tools?: { name: string; input_schema?: JsonSchema }[];
}

/** What the CLI itself says in the user's name. */
const FROM_THE_CLI =
  /^\s*(<system-reminder>|\[structured-output-enforce\]|\[Request interrupted|Stop hook feedback)/;

function blocks(content: Content = []): Block[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

function textOf(content?: Content): string {
  return blocks(content)
    .map(
      (block) => block.text ?? (block.input ? JSON.stringify(block.input) : textOf(block.content)),
    )
    .join('\n');
}

export function readRequest(url: string, headers: IncomingHttpHeaders, body: Body): ModelRequest {
  const messages = body.messages ?? [];
  const prompts = messages.map(({ role, content }) =>
    role === 'user'
      ? blocks(content).findLast(({ text }) => text !== undefined && !FROM_THE_CLI.test(text))?.text
      : undefined,
  );
  const latest = prompts.findLastIndex((prompt) => prompt !== undefined);
  const since = messages.slice(latest + 1);
  const result = since
    .flatMap(({ content }) => blocks(content))
    .findLast(({ type }) => type === 'tool_result');
  return {
    url,
    headers,
    body,
    model: body.model ?? decodeURIComponent(/models\/([^:]+)/.exec(url)?.[1] ?? ''),
    prompt: prompts[latest] ?? '',
    conversation: messages.map(({ content }) => textOf(content)).join('\n'),
    system: textOf(body.system),
    tools: body.tools?.map(({ name }) => name) ?? [],
    schema: body.tools?.find(({ name }) => name === 'StructuredOutput')?.input_schema,
    turn: since.filter(({ role }) => role === 'assistant').length,
    lastResult: result && { text: textOf(result.content), failed: result.is_error === true },
  };
}
