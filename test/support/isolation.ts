import { spawnSync } from 'node:child_process';

const root = process.getuid?.() === 0;
const OWN_NAMESPACES = ['--net', '--mount', '--pid', '--fork', '--kill-child', '--mount-proc'];

/** Put before a command, this gives it a network, mounts and process ids apart from the host's. */
export const IN_OWN_NAMESPACES = [
  'unshare',
  ...(root ? [] : ['--map-root-user']),
  ...OWN_NAMESPACES,
];

const PROBES = {
  bubblewrap: [
    'bwrap',
    '--unshare-user',
    '--unshare-all',
    '--ro-bind',
    '/',
    '/',
    '--proc',
    '/proc',
    'true',
  ],
  user: ['setpriv', '--reuid=65000', '--regid=65000', '--clear-groups', 'true'],
  namespaces: [...IN_OWN_NAMESPACES, 'ip', 'link', 'set', 'lo', 'up'],
  firewall: [...IN_OWN_NAMESPACES, 'nft', 'list', 'ruleset'],
  go: ['go', 'version'],
  pip: ['python3', '-m', 'pip', '--version'],
  cargo: ['cargo', '--version'],
  maven: ['mvn', '--version'],
  none: ['true'],
};

export type Ability = keyof typeof PROBES;

/** Asks the host's own tools, not the product, so that a fault in the product cannot cause a skip. */
export function hostHas(ability: Ability): boolean {
  const [program, ...args] = PROBES[ability];
  const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
  return spawnSync(program, args, { env, stdio: 'ignore' }).status === 0;
}

/**
 * `needing(test, 'bubblewrap')('it …', …)`, and likewise with `describe`. It skips where the host
 * lacks an ability, unless OOMPA_TEST_REQUIRE_ISOLATION=1, which makes that a failure.
 */
export function needing<T extends { skip: unknown }>(declare: T, ...abilities: Ability[]): T {
  const missing = abilities.filter((ability) => !hostHas(ability));
  if (missing.length === 0) return declare;
  if (process.env.OOMPA_TEST_REQUIRE_ISOLATION === '1') {
    throw new Error(
      `OOMPA_TEST_REQUIRE_ISOLATION is set, but this host lacks: ${missing.join(', ')}`,
    );
  }
  return declare.skip as T;
}
