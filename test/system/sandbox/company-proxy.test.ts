import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { playApart, writeFile } from '../../sandbox/host.js';
import { needing } from '../../support/isolation.js';
import { tempDirectory } from '../../support/temp.js';

function play(scene, scripts: Record<string, string>) {
  const site = tempDirectory();
  writeFile(join(site, 'hello'), 'hello\n');
  return playApart('company', { network: 'public', ...scene, site, scripts });
}

const hello = (...proxied: string[]) => ({ printed: 'hello', proxied });
const status = (url: string, more = '') =>
  `curl -s ${more} --noproxy '' -o /dev/null -w '%{http_code} ' ${url}`;

for (const [mode, overTls] of [
  ['bubblewrap', false],
  ['user', true],
] as const) {
  needing(
    test,
    mode,
    'namespaces',
    'firewall',
  )(
    `${mode} goes out through the company's proxy, and still not to private addresses`,
    async () => {
      const inside = [
        'private.test',
        'loopback.test',
        '10.1.1.1',
        '0xa.1.1.1',
        'wiki',
        'wiki.internal',
      ];
      const seen = await play(
        { mode, overTls },
        {
          https: 'curl -sS https://public.test/hello',
          http: 'curl -sS http://public.test/hello',
          resolvedThere: 'curl -sS https://outside.test/hello',
          excepted: 'curl -sS http://other.test/hello',
          inside: inside.map((host) => status(`http://${host}/hello`)).join('; '),
          limited: status('http://outside.test/hello'),
          trace: status('http://public.test/hello', '-X TRACE'),
          password: 'env | grep -c letmein',
        },
      );

      expect(seen).toEqual({
        https: hello('public.test:443'),
        http: hello('http://public.test/hello'),
        resolvedThere: hello('outside.test:443'),
        excepted: hello(),
        inside: { printed: inside.map(() => 403).join(' '), proxied: [] },
        limited: { printed: '403', proxied: [] },
        trace: { printed: '405', proxied: [] },
        password: { printed: '0', proxied: [] },
      });
    },
  );
}

needing(
  test,
  'bubblewrap',
  'namespaces',
)("with an open network, a job still has the company's proxy, and not its password", async () => {
  const seen = await play(
    { mode: 'bubblewrap', network: 'open' },
    {
      outside: 'curl -sS https://outside.test/hello',
      inside: 'curl -sS http://private.test/hello; env | grep letmein',
    },
  );
  expect(seen).toEqual({ outside: hello('outside.test:443'), inside: hello() });
});

needing(
  test,
  'bubblewrap',
  'namespaces',
  'pip',
  'maven',
)("Python and Java trust the company's CA", async () => {
  const url = '"https://outside.test/hello"';
  const java = `class Get { public static void main(String[] none) throws Exception {
    System.out.write(new java.net.URL(${url}).openStream().readAllBytes()); } }`;
  const seen = await play(
    { mode: 'bubblewrap' },
    {
      python: `python3 -c 'import urllib.request as web; print(web.urlopen(${url}).read().decode())'`,
      java: `echo '${java}' > Get.java; java Get.java 2>&1 | grep -v '^Picked up'`,
    },
  );
  expect(seen).toEqual({ python: hello('outside.test:443'), java: hello('outside.test:443') });
});
