import { toJSONSchema, type ZodType } from 'zod';
import type { AgentRequest } from './agent.js';

export const READING_TOOLS = ['Read', 'Glob', 'Grep'];

export const BASE_ENV = {
  // Otherwise `@/some/path` in a prompt is replaced by that file.
  CLAUDE_CODE_DISABLE_ATTACHMENTS: '1',
  // Otherwise a run may go on working after it has printed its result.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
};

export function argumentsFor(
  { schema, resume, readOnly, budgetUsd }: AgentRequest<unknown>,
  { model, tools }: { model?: string; tools?: string[] },
): string[] {
  const offered = readOnly ? READING_TOOLS : tools;
  return [
    ...['-p', '--verbose', '--input-format', 'stream-json', '--output-format', 'stream-json'],
    ...(model ? ['--model', model] : []),
    ...(offered ? ['--tools', offered.join(',')] : []),
    // `--tools` does not cover the tools of a person's MCP servers.
    ...(offered ? ['--strict-mcp-config'] : []),
    ...(schema ? ['--json-schema', jsonSchemaOf(schema)] : []),
    ...(budgetUsd === undefined ? [] : ['--max-budget-usd', String(budgetUsd)]),
    // With its snapshot, a session would keep the system prompt of its first run.
    ...(resume ? ['--resume', resume.id, '--system-prompt-snapshot', 'off'] : []),
  ];
}

/** The CLI refuses drafts later than 7. */
function jsonSchemaOf(schema: ZodType): string {
  return JSON.stringify(toJSONSchema(schema, { target: 'draft-7', io: 'input' }));
}

/**
 * What goes to stdin. System prompts travel here too, as the Agent SDK sends them: an argument is
 * too small for them, and a file would have to be written where the agent can plant links.
 */
export function inputFor(request: AgentRequest<unknown>): string {
  const { prompt, systemPrompt, appendSystemPrompt } = request;
  const initialize = {
    subtype: 'initialize',
    systemPrompt: systemPrompt ? [systemPrompt] : undefined,
    appendSystemPrompt,
  };
  // The CLI would take a prompt that starts with a slash for one of its own commands.
  const content = prompt.startsWith('/') ? `\n${prompt}` : prompt;
  return [
    { type: 'control_request', request_id: 'initialize', request: initialize },
    { type: 'user', message: { role: 'user', content } },
  ]
    .map((line) => `${JSON.stringify(line)}\n`)
    .join('');
}
