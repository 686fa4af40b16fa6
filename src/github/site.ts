/** The address of GitHub's pages, from that of its API. */
export const siteOf = (apiUrl: string) =>
  apiUrl.replace(/\/api\/v3$|(?<=^https:\/\/)api\.(?=[^/]+$)/, '');

/** Where the addresses are that GitHub links to accounts. Any other API is a proxy for github.com's. */
export function noReplyDomain(apiUrl: string): string {
  const site = siteOf(apiUrl);
  return `users.noreply.${site === apiUrl ? 'github.com' : new URL(site).hostname}`;
}

export interface AppFacts {
  slug?: string;
  html_url: string;
  owner: object;
}

/** How to install the App on an account. GitHub does not say whether an App is private. */
export function howToInstall({ slug, html_url: url, owner }: AppFacts, account: string): string {
  const install = `Install it at ${url}/installations/new`;
  const { login, type } = owner as { login?: string; type?: string };
  if (!login || login.toLowerCase() === account.toLowerCase()) return install;
  const home = type === 'Organization' ? `/organizations/${login}` : '';
  const settings = `${new URL(url).origin}${home}/settings/apps/${slug}/advanced`;
  return (
    `A private App, which is what \`oompa setup\` registers, can be installed only on its owner, ${login}. ` +
    `Run a second worker with an App of ${account}'s own, or make this one public at ${settings} ` +
    `and then install it at ${url}/installations/new`
  );
}
