import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import ipaddr from 'ipaddr.js';
import { isPublicAddress } from '../../src/gateway/addresses.js';

const seeded = { seed: 1, numRuns: 500 };

test.each([
  '1.1.1.1',
  '172.15.255.255',
  '172.32.0.0',
  '100.128.0.0',
  '::ffff:1.1.1.1',
  '2606:4700::1',
])('%s is public', (address) => expect(isPublicAddress(address, [])).toBe(true));

test.each([
  ...['0.0.0.0', '127.9.9.9', '10.0.0.1', '172.31.255.255', '192.168.1.1', '100.100.100.200'],
  ...['169.254.169.254', '168.63.129.16', '224.0.0.1', '255.255.255.255', '0x7f.1', '2130706433'],
  ...['::', '::1', 'fe80::1%eth0', 'fd00:ec2::254', 'ff02::1', '::ffff:7f00:1', '::127.0.0.1'],
  ...['64:ff9b::a00:1', '2002:a00:1::', '2001::1', '', 'localhost'],
])('"%s" is refused', (address) => expect(isPublicAddress(address, [])).toBe(false));

test("the host's own addresses are refused, however they are written", () => {
  const own = ['11.0.1.1', '2606:4700::1'];
  const asked = ['11.0.1.1', '::ffff:b00:101', '2606:4700:0::01', '11.0.1.2'];
  expect(asked.filter((address) => isPublicAddress(address, own))).toEqual(['11.0.1.2']);
});

test('mapping an IPv4 address into IPv6 never changes the answer', () => {
  const same = (address) =>
    isPublicAddress(address, []) === isPublicAddress(`::ffff:${address}`, []);
  fc.assert(fc.property(fc.ipV4(), same), seeded);
});

test('nothing that ipaddr.js knows as special is public', () => {
  const agrees = (address) =>
    !isPublicAddress(address, []) || ipaddr.process(address).range() === 'unicast';
  fc.assert(fc.property(fc.oneof(fc.ipV4(), fc.ipV6()), agrees), seeded);
});
