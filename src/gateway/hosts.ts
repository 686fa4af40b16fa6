// Which public hosts a job may reach. The proxy asks this, wherever the job runs.

export const ANY_HOST = '*';
/** As many as a person or a prompt is told of at once. */
export const MAX_HOSTS_NAMED = 10;

export interface HostPolicy {
  /** Names, patterns such as `*.example.com`, or `*`. The list may grow while a job runs. */
  allowed(): string[];
  onReached?(host: string): void;
  onRefused?(host: string): void;
}

/** A host in the one spelling that lists use, or undefined if the text is no host. */
export function hostName(text: string): string | undefined {
  if (!URL.canParse(`http://${text}`)) return undefined;
  const name = new URL(`http://${text}`).hostname.replace(/\.+$/, '');
  // Names end up in comments and prompts, and a URL's host may hold quotes and brackets.
  const isPlain = /^(?:\w[\w.-]{0,252}|\[[\da-f:]+\])$/.test(name);
  return isPlain && URL.canParse(`http://${name}`) ? name : undefined;
}

export function isAllowed(allowed: string[], host: string): boolean {
  return allowed.some((entry) => {
    if (entry === ANY_HOST) return true;
    // People also write a whole address, a port, or `.example.com` as in NO_PROXY.
    const [, wildcard, rest = ''] = /^(?:[a-z+]+:\/\/)?(\*?\.)?(.*)$/is.exec(entry) ?? [];
    const name = hostName(rest);
    return name !== undefined && (wildcard ? host.endsWith(`.${name}`) : host === name);
  });
}

/** What the proxy answers, and what is added to the output of a command that then fails. */
export function refusalOf(hosts: string[]): string {
  return `Oompa's sandbox refused to connect to ${hosts.join(', ')}, because this repository is private. A maintainer can allow a host under \`network\` in .github/oompa.yml.`;
}
