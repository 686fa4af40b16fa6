import type { AgentRequest, Ending } from '../agent/agent.js';
import { systemPrompt } from '../agent/prompts/system.js';
import { makeCommands } from '../git/project.js';
import { Workspace } from '../git/workspace.js';
import { branchName } from '../github/branches.js';
import { runSetup } from '../refine/setup.js';
import { callAgent, type Workshop } from '../refine/steps.js';
import type { JobSandbox } from '../jobs/local/sandbox.js';
import { keyOf, type Change } from '../core/record.js';
import { codeBlock, codeSpan } from '../text/inert.js';
import { Origin } from './origin.js';
import { budgetLeft, paidAgent } from './paid-agent.js';
import type { Context } from './task.js';
import { transcribe } from './transcript.js';

type Request<Answer> = Pick<AgentRequest<Answer>, 'schema' | 'appendSystemPrompt'>;

/** An item's sandbox and all that is used in it, for the length of one task. */
export class Workbench {
  readonly workspace: Workspace;
  readonly workshop: Workshop;
  readonly directory: string;

  private constructor(
    readonly context: Context,
    readonly origin: Origin,
    sandbox: JobSandbox,
  ) {
    const { services, item, signal } = context;
    this.directory = services.disk.folder('jobs', keyOf(item));
    this.workspace = new Workspace(sandbox, origin.mirror, this.directory, branchName(item.number));
    this.workshop = {
      agent: paidAgent(context, services.agentIn(sandbox, this.directory)),
      sandbox,
      budgetLeft: () => budgetLeft(context),
      commandTimeoutMs: services.settings.runTimeoutMs,
      signal,
      onEvent: transcribe(context),
    };
  }

  /** Whatever `work` leaves running in the sandbox ends with it. */
  static async use(context: Context, work: (bench: Workbench) => Promise<void>): Promise<void> {
    const { services, item, repository } = context;
    const origin = await Origin.of(context);
    const needed = item.change?.head ?? item.change?.base;
    if (needed && !(await origin.mirror.has(needed))) {
      context.log.warn('The mirror has lost the work under way, so it starts again');
      return services.disk.clear(item);
    }
    const sandbox = await services.isolation.open({
      directory: services.disk.folder('jobs', keyOf(item)),
      cache: services.disk.folder('caches', String(repository.id)),
      readOnly: [origin.mirror.objects],
    });
    await work(new Workbench(context, origin, sandbox)).finally(() => sandbox.close());
  }

  async verifyCommands(): Promise<string[]> {
    return this.context.snapshot.settings.verify ?? makeCommands(await this.origin.project());
  }

  /** Where the worktree stands, or undefined if it has to be made anew. */
  async inspect() {
    return this.context.item.workedAt ? this.workspace.inspect() : undefined;
  }

  /** Puts the worktree at `commit`, making it if need be. Returns what is wrong if setup fails. */
  async moveTo(commit: string): Promise<string | undefined> {
    const { item, services } = this.context;
    const { worktree } = this.workspace;
    const reused =
      item.workedAt !== undefined &&
      (await worktree.reset(commit).then(
        () => true,
        () => false,
      ));
    if (!reused) {
      item.workedAt = undefined;
      await services.store.save();
      await this.workspace.build(commit, (await services.github.self()).author);
      const [failure] = await this.setUp();
      if (failure)
        return `The setup command ${codeSpan(failure.command)} failed:\n\n${tail(failure.output)}`;
    }
    item.workedAt = services.now();
    return undefined;
  }

  /** Runs the setup commands, and returns the one that failed, if any. */
  async setUp(): Promise<{ command: string; output: string }[]> {
    const { snapshot, signal } = this.context;
    const failure = await runSetup(
      this.workshop,
      {},
      this.workspace.worktree,
      snapshot.settings.setup,
    );
    signal.throwIfAborted();
    return failure ? [failure] : [];
  }

  async rules(unusable: string[]): Promise<string> {
    const { repository, snapshot } = this.context;
    return systemPrompt({
      repository: repository.fullName,
      conventions: (await this.origin.project()).conventions,
      instructions: snapshot.settings.instructions,
      verify: await this.verifyCommands(),
      unusable,
    });
  }

  /** Runs the agent. The try is counted first, so that a crash counts, and an interruption does not. */
  async converse<Answer>(
    prompt: (resumed: boolean) => string,
    request: Request<Answer>,
    change: Change,
    count: 'runs' | 'repairs',
  ): Promise<Ending<Answer>> {
    let counts = false;
    change[count]++;
    try {
      const ending = await this.inSession(prompt, request);
      counts = ending.kind !== 'stopped' && ending.kind !== 'unavailable';
      return ending;
    } finally {
      if (!counts) change[count]--;
    }
  }

  /** Runs the agent in the item's session, or in a new one if that is gone. */
  private async inSession<Answer>(
    prompt: (resumed: boolean) => string,
    request: Request<Answer>,
  ): Promise<Ending<Answer>> {
    const { item, services, log } = this.context;
    const resume = item.session;
    const onEvent: Workshop['onEvent'] = (event) => {
      this.workshop.onEvent(event);
      if (event.type !== 'session' || item.session?.id === event.id) return;
      // Saved at once, so that a run which is killed can be resumed.
      item.session = { id: event.id, totalUsd: 0 };
      services.store.save().catch((error: unknown) => log.warn({ err: error }, 'Could not save'));
    };
    const { ending, session } = await callAgent(
      { ...this.workshop, onEvent },
      {},
      {
        ...request,
        prompt: prompt(resume !== undefined),
        cwd: this.workspace.worktree.path,
        resume,
        budgetUsd: budgetLeft(this.context),
      },
    );
    item.workedAt = services.now();
    item.session = ending.kind === 'session-gone' ? undefined : (session ?? item.session);
    return ending.kind === 'session-gone' && resume ? this.inSession(prompt, request) : ending;
  }
}

/** The end of a command's output, fit for a comment. */
export const tail = (output: string) => codeBlock(output.slice(-3000).trim(), 'text');
