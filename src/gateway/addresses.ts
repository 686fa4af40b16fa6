import { networkInterfaces } from 'node:os';
import ipaddr from 'ipaddr.js';

/** What is not the public internet. */
const REFUSED_RANGES = [
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10', // Carrier NAT, Tailscale, and Alibaba's metadata service
  '127.0.0.0/8',
  '168.63.129.16/32', // Azure's host agent, which only looks public
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.0.2.0/24',
  '192.88.99.0/24',
  '192.168.0.0/16',
  '198.18.0.0/15',
  '198.51.100.0/24',
  '203.0.113.0/24',
  '224.0.0.0/3',
  // In IPv6: all but 2000::/3, and within that the tunnels, which can carry any IPv4 address.
  '::/3',
  '4000::/2',
  '8000::/1',
  '2001::/23',
  '2001:db8::/32',
  '2002::/16',
  '3fff::/20',
];

/** Whether a job may connect to an address. Text that is no address is refused. */
export function isPublicAddress(text: string, ownAddresses: string[]): boolean {
  if (!ipaddr.isValid(text)) return false;
  const address = ipaddr.process(text);
  return ![
    ...REFUSED_RANGES.map((range) => ipaddr.parseCIDR(range)),
    ...ownAddresses.map((own) => ipaddr.parseCIDR(`${own}/${own.includes(':') ? 128 : 32}`)),
  ].some(([base, bits]) => base.kind() === address.kind() && address.match(base, bits));
}

export function hostAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((all = []) => all.map((one) => one.address));
}
