import { expect, test } from '@jest/globals';
import { addressOf } from '../../src/git/submodules.js';

test.each([
  ['../lib.git', 'https://git.test/acme/lib.git'],
  ['../../other/lib', 'https://git.test/other/lib'],
  ['git@git.test:acme/lib.git', 'https://git.test/acme/lib.git'],
  ['ssh://git@git.test:22/acme/lib.git', 'https://git.test/acme/lib.git'],
  ['git://elsewhere.test/lib', 'https://elsewhere.test/lib'],
  ['http://git.test/acme/lib', 'https://git.test/acme/lib'],
  ['https://me:secret@elsewhere.test:8443/lib?x', 'https://elsewhere.test:8443/lib'],
  ['/srv/lib', undefined],
  ['file:///srv/lib', undefined],
  ['ext::sh -c id', undefined],
  ['--upload-pack=id', undefined],
])('the submodule address %s is fetched from %s', (written, address) => {
  expect(addressOf(written, 'https://git.test/acme/widgets.git')).toBe(address);
});
