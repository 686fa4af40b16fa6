import type { Provider } from '../config/host.js';

/** A request that may pass, and where it goes. */
export interface Route {
  url: URL;
  /** Vertex names the model in the path. Anthropic names it in the body. */
  model: string | undefined;
  /** Counting tokens costs nothing. */
  free: boolean;
}

const ANTHROPIC_ROUTE = /^\/v1\/messages(?:\/count_tokens)?(?:\?beta=true)?$/;
const VERTEX_METHOD = /^((?:[\w.@-]|%40)+):(?:streamRawPredict|rawPredict)(?:\?beta=true)?$/;

/** Undefined for anything but the model's own routes, in the configured project and region. */
export function routeFor(provider: Provider, path: string): Route | undefined {
  if (provider.kind === 'anthropic') {
    if (!ANTHROPIC_ROUTE.test(path)) return undefined;
    const url = under(provider.baseUrl ?? 'https://api.anthropic.com', path);
    return { url, model: undefined, free: path.includes('count_tokens') };
  }
  const { project, region, baseUrl = `https://${vertexHost(region)}/v1` } = provider;
  const models = `/v1/projects/${project}/locations/${region}/publishers/anthropic/models/`;
  const model = path.startsWith(models) && VERTEX_METHOD.exec(path.slice(models.length))?.[1];
  if (!model) return undefined;
  return { url: under(baseUrl, path.slice('/v1'.length)), model, free: model === 'count-tokens' };
}

function vertexHost(region: string): string {
  if (region === 'global') return 'aiplatform.googleapis.com';
  if (region === 'us' || region === 'eu') return `aiplatform.${region}.rep.googleapis.com`;
  return `${region}-aiplatform.googleapis.com`;
}

function under(baseUrl: string, path: string): URL {
  return new URL(baseUrl.replace(/\/+$/, '') + path);
}

/** The variables that send the CLI to `origin` in the provider's place, with `token` as its key. */
export function providerEnv(
  provider: Provider,
  origin: string,
  token: string,
): Record<string, string> {
  if (provider.kind === 'anthropic')
    return { ANTHROPIC_BASE_URL: origin, ANTHROPIC_API_KEY: token };
  return {
    CLAUDE_CODE_USE_VERTEX: '1',
    CLOUD_ML_REGION: provider.region,
    ANTHROPIC_VERTEX_PROJECT_ID: provider.project,
    ANTHROPIC_VERTEX_BASE_URL: `${origin}/v1`,
    CLAUDE_CODE_SKIP_VERTEX_AUTH: '1',
    ANTHROPIC_AUTH_TOKEN: token,
  };
}
