/**
 * Whether a request to the model would have the provider connect to a host of the job's choosing,
 * which would be a way round the proxy. Claude Code, with the tools that it is given, makes none.
 */
export function asksProviderToFetch(body: Buffer): boolean {
  let request: unknown;
  try {
    request = JSON.parse(body.toString());
  } catch {
    // The provider might read more out of it than we can.
    return true;
  }
  const { tools, mcp_servers: servers, system, messages } = fieldsOf(request);
  const isRemote = (tool: unknown) => /^(web_|mcp_)/.test(String(fieldsOf(tool).type));
  if (listOf(servers).length > 0 || listOf(tools).some(isRemote)) return true;
  // An image or a document may be given by its address, in a tool's result too.
  const blocks = [...listOf(system), ...listOf(messages)];
  for (const block of blocks) {
    const { type, content, source } = fieldsOf(block);
    if (type === 'url') return true;
    for (const inner of [...listOf(content), ...listOf(source)]) blocks.push(inner);
  }
  return false;
}

const fieldsOf = (value: unknown) => Object(value) as Record<string, unknown>;

function listOf(value: unknown): unknown[] {
  return typeof value === 'object' && value ? [value].flat() : [];
}
