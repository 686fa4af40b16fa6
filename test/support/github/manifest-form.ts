import { randomBytes } from 'node:crypto';
import { parseJson, Refusal, type Exchange, type Incoming } from './http.js';
import type { World } from './world.js';

const formPath = /^(?:\/organizations\/([^/]+))?\/settings\/apps\/new$/;

/** The page to which a browser posts an App's manifest. It plays a person who says yes. */
export function manifestExchange(world: World, incoming: Incoming): Exchange | undefined {
  const { method, url, body } = incoming;
  const match = formPath.exec(url.pathname);
  if (!match || method !== 'POST') return undefined;
  const manifest = parseJson(Buffer.from(new URLSearchParams(`${body}`).get('manifest') ?? ''));

  function perform() {
    const hook = manifest?.hook_attributes;
    if (!manifest?.url || !URL.canParse(manifest.redirect_url) || (hook && !hook.url)) {
      const problem =
        'A manifest needs url, redirect_url and, if it has hook_attributes, their url';
      world.violations.push(problem);
      throw new Refusal(422, problem);
    }
    const code = randomBytes(20).toString('hex');
    world.manifests.push({ code, owner: match![1], manifest, used: false });
    const location = new URL(manifest.redirect_url);
    location.searchParams.set('code', code);
    const state = url.searchParams.get('state');
    if (state) location.searchParams.set('state', state);
    return { status: 302, headers: { location: location.href } };
  }

  return { kind: 'web', route: 'POST /settings/apps/new', writes: true, input: manifest, perform };
}
