import { findProgram, runOnHost, SYSTEM_PATH } from './host.js';
import { divide, idsIn, type IdBlock } from './id-block.js';

/** Makes a mark for refused connections out of a uid. No job's uid is that high. */
const REFUSED_OFFSET = 0x0800_0000;

/** Keeps each uid of a block to its own servers, its proxy among them. Returns the way to lift that. */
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
 * Jobs share loopback with the host and with each other, and another job's proxy may allow more
 * hosts. Only the answer to a connection shows who listens, so the attempt is marked with its uid and
 * let through. An answer from any other uid is dropped, and the retry a second later is refused.
 * Name servers are refused like all else, since the proxy does the looking up.
 */
function chain(uids: IdBlock, hostPorts: number[]): string {
  const range = ({ first, count }: IdBlock) => `${first}-${first + count - 1}`;
  const all = idsIn(uids);
  const refused = uids.first + REFUSED_OFFSET;
  const toHost = (port: number) =>
    `meta skuid ${range(divide(uids).workspaces)} ip daddr 127.0.0.1 tcp dport ${port} accept`;
  return `
    chain output {
      type filter hook output priority mangle
      ct mark { ${range(uids)}, ${refused} } ct direction reply tcp flags & syn == syn goto answer
      meta skuid ${range(uids)} goto job
    }
    chain answer {
      ct mark . meta skuid { ${all.map((uid) => `${uid} . ${uid}`).join()} } accept
      ct mark set ${refused} drop
    }
    chain job {
      ct mark ${refused} goto refuse
      ${hostPorts.map(toHost).join('\n')}
      ip daddr 127.0.0.0/8 meta l4proto tcp goto loopback
      ip6 daddr ::1 meta l4proto tcp goto loopback
      goto refuse
    }
    chain loopback {
      ct direction original ct mark set meta skuid map { ${all.map((uid) => `${uid} : ${uid}`).join()} }
      accept
    }
    chain refuse {
      meta l4proto tcp reject with tcp reset
      reject
    }
  `;
}
