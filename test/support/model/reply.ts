import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import type { ModelRequest } from './request.js';
import type { Turn } from './turn.js';

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

export function sendJson(response: ServerResponse, status: number, body: object) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

export function sendError(response: ServerResponse, status: number, message: string) {
  const error = { type: ERROR_TYPES[status] ?? 'api_error', message };
  sendJson(response, status, { type: 'error', error });
}

function messageOf(turn: Turn, model: string) {
  const calls = (turn.calls ?? []).map((call) => ({
    type: 'tool_use' as const,
    id: `toolu_${randomUUID()}`,
    ...call,
  }));
  return {
    id: `msg_${randomUUID()}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [...(turn.text ? [{ type: 'text' as const, text: turn.text }] : []), ...calls],
    stop_reason: turn.stopReason ?? (calls.length > 0 ? 'tool_use' : 'end_turn'),
    stop_sequence: null,
    usage: { input_tokens: 1000, output_tokens: 200, ...turn.usage },
  };
}

/** Sends a turn as the Messages API does: as server-sent events, or whole. */
export async function sendTurn(response: ServerResponse, request: ModelRequest, turn: Turn) {
  if (turn.error) return sendError(response, turn.error.status, turn.error.message);
  const message = messageOf(turn, request.model);
  if (!request.body.stream) return sendJson(response, 200, message);

  const send = (type: string, data = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  const { content, stop_reason, usage } = message;
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (turn.atOnce) response.cork();
  send('message_start', {
    message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 0 } },
  });
  content.forEach((block, index) => {
    const [empty, delta] =
      block.type === 'text'
        ? [{ text: '' }, { type: 'text_delta', text: block.text }]
        : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }];
    send('content_block_start', { index, content_block: { ...block, ...empty } });
    send('content_block_delta', { index, delta });
    send('content_block_stop', { index });
  });
  const { pings } = turn;
  const pinging = pings && setInterval(() => (send('ping'), pings.onPing()), pings.everyMs);
  await turn.pause;
  clearInterval(pinging);
  send('message_delta', {
    delta: { stop_reason, stop_sequence: null },
    usage: { output_tokens: usage.output_tokens },
  });
  send('message_stop');
  response.end();
}
