import { systemPrompt } from '../../agent/prompts/system.js';
import { keyOf } from '../../core/record.js';
import { keptOf } from '../../core/reduce-work.js';
import type { Start } from '../../core/work.js';
import { makeCommands } from '../../git/makefile.js';
import { branchName } from '../../github/branches.js';
import { Pipeline, type Built } from '../../pipeline/pipeline.js';
import type { Base } from '../base-checks.js';
import { removeWorkspace, type Context } from '../context.js';
import { paidAgent } from '../paid-agent.js';
import { Submodules } from '../submodules.js';
import { transcribe } from '../transcript.js';
import { withNetwork } from './network.js';

/** A command that is lost more often in a row than this is ending itself, and so has failed. */
const MAX_LOST_JOBS = 2;

/** Gives `work` the item's pipeline, unless the commits that it would go on from have been lost. */
export async function withPipeline(context: Context, work: (pipeline: Pipeline) => Promise<void>) {
  const { services, item, snapshot, repository, signal } = context;
  const { executor, secrets, settings } = services;
  const remote = await context.remote();
  const { mirror } = remote;
  const kept = item.work && keptOf(item.work);
  if (kept && !(await mirror.has(kept.head ?? kept.start.base))) {
    context.log.warn('The mirror has lost the work under way, so it starts again');
    return removeWorkspace(services, item);
  }

  const project = await remote.project();
  const baseBranch = await remote.baseBranch();
  const { author } = await context.github.self();
  const { setup, verify = makeCommands(project), signOff } = snapshot.settings;
  const pipeline = new Pipeline({
    ...{ executor, secrets, signal, author, setup, verify, baseBranch },
    repository: { id: repository.id, objects: mirror.objects, git: mirror.git },
    workspace: keyOf(item),
    branch: branchName(item.number),
    refs: {
      ...(await mirror.tags()),
      [`refs/remotes/origin/${baseBranch.name}`]: baseBranch.commit,
    },
    trailers: signOff ? [`Signed-off-by: ${author.name} <${author.email}>`] : [],
    style: project.style,
    submodules: new Submodules(context, mirror, await remote.trunk()),
    timeoutMs: settings.runTimeoutMs,
    lastTry: Object.values(item.failures).some(
      ({ kind, count }) => kind === 'host' && count >= MAX_LOST_JOBS,
    ),
    agentIn: (runner) => paidAgent(context, services.agentIn(runner)),
    onEvent: transcribe(context),
  });
  return withNetwork(context, (network) => work(pipeline.with({ network })));
}

export async function rulesOf(context: Context, { options: { verify } }: Pipeline) {
  const { conventions, style, usesLfs } = await (await context.remote()).project();
  const { instructions } = context.snapshot.settings;
  return systemPrompt({
    repository: context.repository.fullName,
    conventions,
    style,
    usesLfs,
    instructions,
    verify,
  });
}

export async function baseOf(context: Context, { baseline }: Start): Promise<Base> {
  const remote = await context.remote();
  const trunk = await remote.trunk();
  const isTrunk = baseline === trunk || (await remote.mirror.isAncestor(baseline, trunk));
  return { commit: baseline, isTrunk, trunk };
}

/** Returns commits that are fit to push. For any others, it tells the record what is wrong. */
export async function keepIfFit(context: Context, built: Built) {
  if (built.kind === 'built') {
    await (await context.remote()).keep(built.head);
    return built;
  }
  await context.emit(
    built.kind === 'rejected'
      ? { type: 'sent-back', reason: built.reason }
      : { type: 'work-failed', reason: `${built.reason} Nothing was pushed.`, mendable: true },
  );
  return undefined;
}

export async function recordCommits(context: Context, built: Built | undefined): Promise<void> {
  const fit = built && (await keepIfFit(context, built));
  if (fit) await context.emit({ type: 'collected', head: fit.head, leftOut: fit.leftOut });
}
