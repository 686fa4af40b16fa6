// A private repository's code must not be sent to just any host. Its jobs reach those that its own
// default branch does, and those in `network`.
import { answered, commentOn, nextTopic } from '../../core/view.js';
import { ANY_HOST, isAllowed, MAX_HOSTS_NAMED, type HostPolicy } from '../../gateway/hosts.js';
import { codeBlock, codeSpan } from '../../text/inert.js';
import { paragraphs } from '../../text/paragraphs.js';
import type { Context } from '../context.js';

/** A comment's marker lists the hosts that it names, so that each is named only once. */
const NAMED = 'host:';

/** Gives `work` the policy for the item's jobs, if they need one, and then tells what it refused. */
export async function withNetwork(
  context: Context,
  work: (network: HostPolicy | undefined) => Promise<void>,
): Promise<void> {
  const { repository, snapshot, services } = context;
  const listed = snapshot.settings.network;
  if (!repository.isPrivate || !services.executor.onlyGateway || listed.includes(ANY_HOST)) {
    return work(undefined);
  }
  const learnt = await services.baseChecks.learntHosts(repository.id);
  const allowed = () => [...listed, ...learnt.hosts];
  const refused = new Set<string>();
  const onRefused = (host: string) => {
    // A job makes up the name, and may have put a secret in it.
    const isNew = !refusedBefore(context).includes(host) && context.redact(host) === host;
    if (isNew && refused.size < MAX_HOSTS_NAMED) refused.add(host);
  };
  try {
    await work({ allowed, onRefused });
  } finally {
    tellOf(
      context,
      [...refused].filter((host) => !isAllowed(allowed(), host)),
    );
  }
}

/** For the agent's prompt. */
export function describeNetwork(context: Context, network: HostPolicy) {
  const allowed = network.allowed();
  return { allowed, refused: refusedBefore(context).filter((host) => !isAllowed(allowed, host)) };
}

function refusedBefore(context: Context): string[] {
  return [...answered(context)].flatMap((id) =>
    id.startsWith(NAMED) ? id.slice(NAMED.length) : [],
  );
}

function tellOf(context: Context, hosts: string[]): void {
  if (hosts.length === 0) return;
  context.log.info({ hosts }, `The sandbox refused to connect to ${hosts.join(', ')}`);
  const text = paragraphs(
    `The sandbox refused to connect to ${hosts.map(codeSpan).join(', ')}. This repository is private, so my jobs reach only the hosts that its \`setup\` and checks use on the default branch.`,
    'If the work needs a host, and you trust it with this code, add it to `.github/oompa.yml` and ask me again:',
    codeBlock(`network:\n${hosts.map((host) => `  - ${JSON.stringify(host)}`).join('\n')}`, 'yaml'),
  );
  const answers = hosts.map((host) => NAMED + host);
  const comment = commentOn(context, nextTopic(context, 'network'), { text, answers });
  context.emitUnsaved({ type: 'comment-queued', comment });
}
