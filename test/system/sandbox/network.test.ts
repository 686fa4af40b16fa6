import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { type Ability, needing } from '../../support/isolation.js';
import { tempDirectory } from '../../support/temp.js';
import { PATH, playApart, workerOptions, writeFile } from '../../sandbox/host.js';

const MODES: [string, Ability[]][] = [
  ['bubblewrap', ['bubblewrap', 'namespaces']],
  ['user', ['user', 'firewall']],
];

const NOT_PUBLIC = {
  'a name for a private address': 'private.test',
  'a name for loopback': 'loopback.test',
  'a private address': '10.1.1.1',
  'a link-local address': '169.254.7.7',
  loopback: '127.0.0.1',
  'IPv6 loopback': '[::1]',
  'an IPv4-mapped private address': '[::ffff:10.1.1.1]',
  "the host's own public address": '11.0.1.1',
};

/** Plainly, through a tunnel, and with the proxy variables ignored. */
const everyWay = (host) =>
  [`--noproxy ''`, `--noproxy '' --proxytunnel`, `--noproxy '*'`]
    .map((way) => `(curl -sfg ${way} 'http://${host}/hello' || echo refused $?) &`)
    .join(' ') + ' wait';
const TO_NOT_PUBLIC = Object.fromEntries(
  Object.entries(NOT_PUBLIC).map(([what, host]) => [what, everyWay(host)]),
);

function helloSite() {
  const site = tempDirectory();
  writeFile(join(site, 'hello'), 'hello\n');
  return site;
}

for (const [mode, abilities] of MODES) {
  needing(describe, ...abilities)(`${mode}, with --agent-network public`, () => {
    let seen;
    beforeAll(async () => {
      const serveAndFetch = `const server = require('http').createServer((_, r) => r.end('mine'))
        .listen(0, async () => {
          console.log(await (await fetch('http://localhost:' + server.address().port)).text());
          process.exit();
        })`;
      const scripts = {
        ...TO_NOT_PUBLIC,
        http: 'curl -sS http://public.test/hello',
        https: 'curl -sS https://public.test/hello',
        model: 'exec curl -sSN http://127.0.0.1:4000',
        modelCheck: 'curl -sN http://127.0.0.1:4000 || echo refused $?',
        httpsCheck: 'curl -sS https://public.test/hello',
        own: `node -e "${serveAndFetch}"`,
        ownByAnyName: `node -e "require('http').createServer((_, r) => r.end('mine ')).listen(8123)" &
          until curl -s http://localhost:8123; do sleep 0.05; done
          curl -sS http://0.0.0.0:8123 http://127.0.0.2:8123 http://app.localhost:8123`,
        direct: `curl -sf --noproxy '*' http://11.0.0.1/hello || echo refused $?; getent hosts direct.test`,
        limitedToOne: 'curl -sS https://public.test/hello http://PUBLIC.test./hello',
        limitedFromOthers: ['other.test', 'unlisted.test', '11.0.0.1'].map(everyWay).join('; '),
        limitedWhy: 'curl -s http://other.test/hello',
        limitedBesideNeighbour:
          'curl -sf -x 127.0.0.1:61080 http://other.test/hello || echo refused',
        why: 'curl -s http://private.test/hello',
      };
      seen = await playApart('network', { mode, network: 'public', site: helloSite(), scripts });
    });

    test('a public name is resolved and reached', () => {
      expect(seen).toMatchObject({ http: 'hello', https: 'hello' });
    });

    test.each(Object.keys(NOT_PUBLIC))('%s is refused, whichever way it is asked for', (what) => {
      // To curl, 7 is a refused connection, 6 an unknown name, and 22 and 56 a proxy's refusal.
      expect(seen[what]).toMatch(/^(refused (6|7|22|56)\n?){3}$/);
    });

    test("the model's answer arrives as it is written", () => {
      expect(seen.model).toBe('first words');
    });

    test('a check reaches public addresses, but not the model', () => {
      expect(seen).toMatchObject({ httpsCheck: 'hello', modelCheck: 'refused 7' });
    });

    test('a job can talk to a server of its own on loopback', () => {
      expect(seen).toMatchObject({ own: 'mine', ownByAnyName: 'mine mine mine mine' });
    });

    if (mode === 'user') {
      test('closing removes the firewall rule', () => expect(seen.rulesLeft).toBe(''));
    }

    test('a refusal says how to lift it', () => {
      expect(seen.why).toContain('--agent-network open');
      expect(seen.limitedWhy).toMatch(/other\.test.*`network`/);
    });

    test('the proxy is the only way out, for a look-up too', () => {
      expect(seen.direct).toBe('refused 7');
      expect(seen.lookedUp).not.toContain('direct');
    });

    test('a job with a list of hosts reaches those alone, and no other is even looked up', () => {
      expect(seen.limitedToOne).toBe('hello\nhello');
      expect(seen.limitedFromOthers).toMatch(/^(refused (6|7|22|56)\n?){9}$/);
      expect(seen.refused).toEqual(['other.test', 'unlisted.test', '11.0.0.1']);
      expect(seen.lookedUp).not.toContain('unlisted');
    });

    test("a job cannot use another job's proxy", () => {
      expect(seen.limitedBesideNeighbour).toBe('refused');
    });
  });

  needing(test, ...abilities)(
    `${mode} keeps a private repository's agent to the hosts of its setup`,
    async () => {
      expect(await playApart('private-repository', { mode, site: helloSite() })).toEqual({
        output: expect.stringContaining('refused to connect to other.test'),
        drafts: [false],
        agentSaw: ['public.test gave hello', 'other.test gave nothing'],
        named: ['other.test'],
      });
    },
  );

  needing(
    test,
    ...abilities,
    'maven',
  )(`${mode} lets Maven fetch, into the job's own home`, async () => {
    const site = tempDirectory();
    const pom = (body) => `<project><modelVersion>4.0.0</modelVersion>${body}</project>`;
    const gift = '<groupId>a</groupId><artifactId>gift</artifactId><version>1</version>';
    writeFile(join(site, 'a/gift/1/gift-1.pom'), pom(`${gift}<packaging>pom</packaging>`));
    const central = '<repository><id>central</id><url>http://public.test</url></repository>';
    const child = pom(
      `<parent>${gift}</parent><artifactId>b</artifactId><repositories>${central}</repositories>`,
    );
    // Maven's own settings, where a job can read them, forbid plain HTTP.
    const maven = `echo '${child}' > pom.xml; echo '<settings/>' > none.xml
      mvn -B -gs none.xml validate > log 2>&1 && ls ~/.m2/repository/a || cat log`;
    const seen = await playApart('network', { mode, network: 'public', site, scripts: { maven } });
    expect(seen.maven).toBe('gift');
  });

  needing(test, ...abilities)(
    `${mode} reaches all of those with --agent-network open`,
    async () => {
      const scene = { mode, network: 'open', site: helloSite(), scripts: TO_NOT_PUBLIC };
      const seen = await playApart('network', scene);
      for (const what in NOT_PUBLIC)
        expect([what, seen[what]]).toEqual([what, 'hello\nhello\nhello']);
    },
  );

  needing(
    test,
    ...abilities,
    'go',
    'pip',
  )(`${mode} lets git, npm, pip and go fetch, and the next job use their caches`, async () => {
    const npm = (flag) =>
      `npm install ${flag} --silent --no-audit --no-update-notifier --prefix . --registry https://public.test/npm gift && cat node_modules/gift/gift`;
    const go = (proxy) =>
      `export GOPROXY=${proxy} GOSUMDB=off; go mod init job 2>/dev/null; go get public.test/gift@v1.0.0 2>log && go list -f '{{.Doc}}' public.test/gift || cat log`;
    const scripts = {
      git: 'git clone -q https://public.test/gift.git && cat gift/gift',
      pip: 'python3 -m pip -q --disable-pip-version-check download -i https://public.test/pip gift && ls *.whl',
      npmFill: npm(''),
      npmAgain: npm('--offline'),
      goFill: go('https://public.test/go'),
      goAgain: go('off'),
    };
    const seen = await playApart('network', {
      mode,
      network: 'public',
      site: registries(),
      scripts,
    });
    expect(seen).toMatchObject({
      git: 'present',
      pip: 'gift-1.0-py3-none-any.whl',
      npmFill: 'present',
      npmAgain: 'present',
      goFill: 'present',
      goAgain: 'present',
    });
  });
}

needing(
  test,
  'user',
  'firewall',
)('without CAP_NET_ADMIN, a second uid is refused by that name', async () => {
  const withoutIt = ['setpriv', '--bounding-set=-net_admin', '--inh-caps=-net_admin'];
  const said = await playApart('refusal', workerOptions('user', { network: 'public' }), withoutIt);
  expect(said).toMatch(/CAP_NET_ADMIN.*--cap-add NET_ADMIN.*--agent-network open/);
});

/** A package named `gift` for each tool, as static files. */
function registries() {
  const site = tempDirectory();
  const wheel = 'gift-1.0-py3-none-any.whl';
  const dist = { tarball: 'https://public.test/npm/gift.tgz' };
  const versions = { '1.0.0': { name: 'gift', version: '1.0.0', dist } };
  const files = {
    'package/gift': 'present',
    'package/package.json': '{ "name": "gift", "version": "1.0.0" }',
    'npm/gift': JSON.stringify({ name: 'gift', 'dist-tags': { latest: '1.0.0' }, versions }),
    'gift-1.0.dist-info/METADATA': 'Metadata-Version: 2.1\nName: gift\nVersion: 1.0\n',
    'gift-1.0.dist-info/WHEEL': 'Wheel-Version: 1.0\n',
    'pip/gift/index.html': `<!DOCTYPE html><a href="${wheel}">${wheel}</a>`,
    'public.test/gift@v1.0.0/gift.go': '// present\npackage gift\n',
    'go/public.test/gift/@v/v1.0.0.info': '{ "Version": "v1.0.0" }',
    'go/public.test/gift/@v/v1.0.0.mod': 'module public.test/gift\n',
  };
  for (const [path, content] of Object.entries(files)) writeFile(join(site, path), content);
  const pack = `
    tar czf npm/gift.tgz package
    python3 -m zipfile -c pip/gift/${wheel} gift-1.0.dist-info
    python3 -c 'import sys, zipfile; zipfile.ZipFile(sys.argv[1], "w").write(sys.argv[2])' \
      go/public.test/gift/@v/v1.0.0.zip public.test/gift@v1.0.0/gift.go
    cd package; git init -q; git add gift
    git -c user.name=maintainer -c user.email=maintainer@public.test commit -qm Give
    git update-server-info; mv .git ../gift.git`;
  execFileSync('sh', ['-ec', pack], { cwd: site, env: { PATH } });
  return site;
}
