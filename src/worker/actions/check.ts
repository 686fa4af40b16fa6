import type { ActionOf } from '../../core/decision.js';
import { verdictsOf } from '../../core/verdicts.js';
import { entriesOf, mergeBase } from '../../git/git.js';
import { scriptsAmong } from '../../git/makefile.js';
import type { Context } from '../context.js';
import { baseOf, withPipeline } from './pipeline.js';

/** Runs the checks on the very commit that is to be pushed, and any that fail on its base too. */
export function check(context: Context, { work }: ActionOf<'check'>): Promise<void> {
  return withPipeline(context, async (pipeline) => {
    const { verify, repository, baseBranch } = pipeline.options;
    if (verify.length === 0)
      return context.emit({ type: 'checked', verdicts: [], touchedScripts: [] });

    const { git } = repository;
    const { baseChecks } = context.services;
    // The agent may have merged in more of the base branch than the work began with.
    const forked = baseBranch && (await mergeBase(git, baseBranch.commit, work.head));
    const base = await baseOf(context, { ...work.start, baseline: forked ?? work.start.baseline });
    await baseChecks.freePorts(pipeline);
    let results = await baseChecks.check(pipeline, work.head);
    if (await baseChecks.learnsRefusedHost(pipeline, base, results)) {
      results = await baseChecks.check(pipeline, work.head);
    }
    const passed = results.every((each) => each.passed);
    const onBase = passed ? [] : await baseChecks.resultsAt(pipeline, base);
    if (passed) await baseChecks.results.forgetFailures(pipeline, base.commit);

    const changed = entriesOf(await git(['diff', '-z', '--name-only', base.commit, work.head]));
    await context.emit({
      type: 'checked',
      verdicts: verdictsOf(results, { commit: base.commit, results: onBase }),
      touchedScripts: scriptsAmong(changed, verify, await (await context.remote()).project()),
    });
  });
}
