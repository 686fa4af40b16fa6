import { shellOver, type Run } from '../../process/shell.js';
import type { Trust } from '../company-ca.js';
import type { Executor } from '../executor.js';
import { BuildCaches } from './build-caches.js';
import type { Confinement, LocalOptions } from './confinement.js';
import { diskExecutor } from './disk-executor.js';
import { environmentOf } from './environment.js';
import type { Gauged } from './gauge.js';
import { removeTree } from './host.js';
import { makeJobFolders } from './job-folders.js';
import type { JobLimits, LimitedJob } from './limits.js';
import { PROXY_PORT, routeToProxy } from './routes.js';
import { startRunner } from './runner-process.js';
import { Trash } from './trash.js';

export interface ConfinedParts {
  name: string;
  confinement: Confinement;
  /** Only Linux has them. */
  limits: JobLimits | undefined;
  /** The runner's command line. */
  runner: string[];
  scratch: string;
  trust: Trust | undefined;
}

const UNLIMITED: LimitedJob = { outside: [], inside: [], guard: (step) => step };

/** Adds what all modes share: the cache, the limits, the proxy, the runner and its environment. */
export function confinedExecutor(parts: ConfinedParts, options: LocalOptions): Executor {
  const { name, confinement, limits, runner, scratch, trust } = parts;
  const { sharesPorts, overlays } = confinement;
  const { directory, outbound } = options;
  const onlyGateway = name !== 'none' && options.network === 'public';
  const hasCompanyProxy = Object.keys(outbound?.proxyEnv ?? {}).length > 0;
  const trash = new Trash(scratch, removeTree);
  const caches = new BuildCaches(directory, scratch, trash);
  return diskExecutor({
    ...{ name, sharesPorts, onlyGateway, directory, scratch, trash, caches },
    async launch(job, atEnd) {
      // The cache is opened after the uid is claimed, but closed only when its processes have ended.
      let closeCache = () => Promise.resolve();
      atEnd(() => closeCache());
      const owner = await confinement.claim?.(job, atEnd);
      makeJobFolders(job.folder, owner);
      const cache = await caches.open(job, { owner, overlays });
      closeCache = cache.close;

      const enclosure = confinement.enclose(job, cache, owner);
      const routes = new Map(enclosure.routes);
      const reach = onlyGateway ? { policy: job.network } : { anyAddress: true };
      if (onlyGateway || hasCompanyProxy)
        routes.set(PROXY_PORT, routeToProxy({ ...reach, outbound }));
      const gauged: Gauged = { uid: owner, temporaryBytes: enclosure.temporaryBytes };
      const { outside, inside, guard } = limits?.enter(job, gauged, atEnd) ?? UNLIMITED;
      const argv = [...outside, ...enclosure.prefix, ...inside, ...runner];
      const link = await guard(startRunner(argv, atEnd, routes, (pid) => (gauged.pid = pid)));

      const run: Run = (...args) => guard(link.run(...args), ({ exitCode }) => exitCode !== 0);
      const proxyPort = link.ports.get(PROXY_PORT);
      return shellOver(
        run,
        environmentOf({ ...job, cache: enclosure.cache, proxyPort, trust }, options),
      );
    },
  });
}
