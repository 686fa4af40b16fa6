import { expect, test } from '@jest/globals';
import { asksProviderToFetch } from '../../src/gateway/provider-fetch.js';

const saying = (block) => ({ messages: [{ role: 'user', content: [block] }] });
const image = { type: 'image', source: { type: 'url', url: 'https://elsewhere.test/a.png' } };

test.each([
  ['a tool that fetches', { tools: [{ type: 'web_fetch_20250910', name: 'web_fetch' }] }, true],
  ['an MCP server', { mcp_servers: [{ type: 'url', url: 'https://elsewhere.test' }] }, true],
  ['an image by address', saying(image), true],
  ["the same in a tool's result", saying({ type: 'tool_result', content: [image] }), true],
  ['an image that is enclosed', saying({ type: 'image', source: { type: 'base64' } }), false],
  ["those words in a tool's input", saying({ type: 'tool_use', input: image }), false],
  ['tools that run in the job', { tools: [{ name: 'Bash', input_schema: {} }] }, false],
])('a request with %s is judged by whether the provider would fetch', (_, request, fetches) => {
  expect(asksProviderToFetch(Buffer.from(JSON.stringify(request)))).toBe(fetches);
});
