import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { z } from 'zod';
import { siteOf } from './site.js';

/** Only the browser goes here, and finds nothing. No ordinary user can listen below port 1024. */
const LANDING = 'http://127.0.0.1:1023/oompa-setup';
export const LONGEST_NAME = 34;
const TIMEOUT_MS = 30_000;

const manifest = z.looseObject({
  name: z.string(),
  default_permissions: z.record(z.string(), z.enum(['read', 'write'])),
});
const app = z.object({ id: z.number(), pem: z.string(), html_url: z.string() });

export type NewApp = z.infer<typeof app>;

/** app.yml, which is two folders up in a checkout and in the installed package alike. */
export function readManifest(): z.infer<typeof manifest> {
  return manifest.parse(parse(readFileSync(new URL('../../app.yml', import.meta.url), 'utf8')));
}

/** No two Apps on GitHub share a name, so ours takes its owner's, or else something random. */
export function defaultName(org: string | undefined): string {
  const { name } = readManifest();
  const owned = `${name} ${org}`;
  return org && owned.length <= LONGEST_NAME ? owned : `${name} ${randomBytes(3).toString('hex')}`;
}

/** GitHub wants a form posted. As a `data:` address, the form needs neither a server nor a file. */
export function formAddress(form: { apiUrl: string; org?: string; name: string; state: string }) {
  const { apiUrl, org, name, state } = form;
  const site = siteOf(apiUrl);
  const action = `${site}${org ? `/organizations/${org}` : ''}/settings/apps/new?state=${state}`;
  const fields = JSON.stringify({ ...readManifest(), name, redirect_url: LANDING });
  const html =
    `<form method=post action='${attribute(action)}'>` +
    `<input type=hidden name=manifest value='${attribute(fields)}'>` +
    '<button>Continue to GitHub</button></form>';
  return `data:text/html;charset=utf-8;base64,${Buffer.from(html).toString('base64')}`;
}

const attribute = (text: string) => text.replaceAll('&', '&amp;').replaceAll("'", '&#39;');

/** The code in what was pasted: the address that the browser ended at, or the code alone. */
export function codeIn(pasted: string, state: string): string {
  const text = pasted.trim().replace(/^["'<]|["'>]$/g, '');
  if (/^[\w-]{16,}$/.test(text)) return text;
  const query = new URLSearchParams(/\?([^#]*)/.exec(text)?.[1]);
  const code = query.get('code');
  if (!code) throw new Error(`That has no code. The address starts with ${LANDING}?code=`);
  if (query.get('state') !== state) {
    throw new Error(
      'That address is not from this run of setup. If you made that App yourself, paste only its code.',
    );
  }
  return code;
}

/** Spends the code. GitHub gives the key this once. */
export async function redeem(apiUrl: string, code: string): Promise<NewApp> {
  const response = await fetch(`${apiUrl}/app-manifests/${encodeURIComponent(code)}/conversions`, {
    method: 'POST',
    headers: { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: Error) => {
    const { message } = (error.cause as Error | undefined) ?? error;
    throw new Error(`Could not reach ${apiUrl}: ${message}. Paste it again to retry.`);
  });
  if (response.ok) return app.parse(await response.json());
  throw new Error(
    response.status === 404
      ? 'GitHub does not know that code. A code works once, and for an hour.'
      : `GitHub answered ${response.status}. Paste it again to retry.`,
  );
}
