import { readFileSync } from 'node:fs';
import { hostAddresses, REFUSED_RANGES } from '../../gateway/addresses.js';
import { findProgram, runOnHost, SYSTEM_PATH } from './host.js';
import { divide, type IdBlock } from './id-block.js';

/** Keeps a block of uids to public addresses, and returns the way to lift that. */
export async function raiseFirewall(
  uids: IdBlock,
  hostPorts: number[],
): Promise<() => Promise<void>> {
  const table = `table inet oompa_${uids.first}`;
  // Declaring it first makes the deletion succeed whether or not a dead worker left one.
  const clear = `${table}\ndelete ${table}\n`;
  try {
    const nft = await findProgram('nft', SYSTEM_PATH, 'nftables');
    const apply = (script: string) => runOnHost([nft, '-f', '-'], script);
    await apply(`${clear}${table} {${chain(uids, hostPorts)}}\n`);
    return () => apply(clear);
  } catch (cause) {
    throw new Error(
      '--agent-network public needs a firewall rule, which takes nftables and CAP_NET_ADMIN. ' +
        'Start the container with --cap-add NET_ADMIN, or pass --agent-network open to let the ' +
        `agent reach private addresses too.\n${(cause as Error).message.split('\n')[0]}`,
      { cause },
    );
  }
}

/**
 * A project's tests listen on loopback, which jobs share with the host here. Only the answer to a
 * connection shows who listens, so the attempt is marked and let through. An answer from anyone but
 * a job is dropped, and the retry a second later is refused. All this precedes Docker's DNS redirect.
 */
function chain(uids: IdBlock, hostPorts: number[]): string {
  const from = ({ first, count }: IdBlock) => `meta skuid ${first}-${first + count - 1}`;
  const to = (address: string) => `${address.includes(':') ? 'ip6' : 'ip'} daddr ${address}`;
  const each = <T>(items: T[], rule: (item: T) => string) => items.map(rule).join('\n');
  const [attempt, refused] = [uids.first, uids.first + 1];
  return `
    chain output {
      type filter hook output priority mangle
      ${from(uids)} goto job
      ct mark { ${attempt}, ${refused} } ct direction reply tcp flags & syn == syn ct mark set ${refused} drop
    }
    chain job {
      ct mark ${refused} goto refuse
      ${each(nameServers(), (server) => `${to(server)} meta l4proto { tcp, udp } th dport 53 accept`)}
      ${each(hostPorts, (port) => `${from(divide(uids).workspaces)} ${to('127.0.0.1')} tcp dport ${port} accept`)}
      ${each(['127.0.0.0/8', '::1'], (loopback) => `${to(loopback)} meta l4proto tcp ct mark set ${attempt} accept`)}
      ${each([...REFUSED_RANGES, ...hostAddresses()], (range) => `${to(range)} goto refuse`)}
    }
    chain refuse {
      meta l4proto tcp reject with tcp reset
      reject
    }
  `;
}

/** A cloud's name server is often private, or the metadata host itself, so only port 53 is opened. */
function nameServers(): string[] {
  return readFileSync('/etc/resolv.conf', 'utf8').match(/(?<=^nameserver\s+)[\da-f.:]+/gim) ?? [];
}
