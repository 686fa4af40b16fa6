import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { sendError, sendJson, sendTurn } from './model/reply.js';
import { readRequest, type ModelRequest } from './model/request.js';
import type { Script } from './model/turn.js';

export type { ModelRequest } from './model/request.js';
export * from './model/turn.js';

const DIRECT = /^\/v1\/messages(\/count_tokens)?(\?|$)/;
const VERTEX =
  /^\/v1\/projects\/[^/]+\/locations\/[^/]+\/publishers\/anthropic\/models\/[^/]+:(streamR|r)awPredict(\?|$)/;

export type Model = Awaited<ReturnType<typeof startModel>>;

/** A scripted Messages API on loopback, on the direct route and on Vertex's. */
export async function startModel(script: Script) {
  const server = createServer((incoming, response) => {
    serve(incoming, response).catch((error) => {
      model.errors.push(error);
      if (response.headersSent) response.destroy();
      else sendError(response, 400, `The model's script threw: ${error}`);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  async function serve(incoming: IncomingMessage, response: ServerResponse) {
    const path = incoming.url ?? '';
    if (!DIRECT.test(path) && !VERTEX.test(path)) return sendError(response, 404, 'No such route');
    const request = readRequest(path, incoming.headers, JSON.parse(await text(incoming)));
    if (/count.tokens/.test(path)) return sendJson(response, 200, { input_tokens: 1000 });
    model.requests.push(request);
    await sendTurn(response, request, await model.script(request));
  }

  const model = {
    url,
    /** Replace it to change what the model does from now on. */
    script,
    requests: [] as ModelRequest[],
    /** What the script has thrown. */
    errors: [] as unknown[],
    /** The whole environment for a CLI that talks to this model, given a temporary home. */
    env: (home: string): Record<string, string> => ({
      PATH: '/usr/local/bin:/usr/bin:/bin',
      HOME: home,
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'dummy-key',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_MAX_RETRIES: '0',
    }),
    /** The variables that point a worker at this model, as if it were Vertex. */
    vertexEnv: {
      ANTHROPIC_VERTEX_BASE_URL: `${url}/v1`,
      ANTHROPIC_VERTEX_PROJECT_ID: 'test-project',
      CLOUD_ML_REGION: 'us-east5',
      CLAUDE_CODE_SKIP_VERTEX_AUTH: '1',
    },
    async close() {
      await new Promise((resolve) => server.close(resolve).closeAllConnections());
    },
  };
  return model;
}
