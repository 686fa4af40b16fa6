import type { RefineEvent } from '../../refine/events.js';
import { dollars } from '../../text/dollars.js';
import { duration, fit, type Look } from './layout.js';
import { roundTitle } from './transcript.js';

interface Step {
  branch?: string;
  activity: string;
  since: number;
}

/** Follows the events to say what is going on now: a row for each running step, and the totals. */
export class StatusLine {
  private readonly steps = new Map<string, Step>();
  private stage = '';
  private branch = '';
  private costUsd = 0;
  private wakeAt = 0;

  constructor(private readonly began: number) {}

  follow(event: RefineEvent, now: number): void {
    const actor = event.actor ?? '';
    const step = this.steps.get(actor);
    switch (event.type) {
      case 'iteration':
        this.stage = `Iteration ${event.number} of ${event.of}`;
        break;
      case 'round':
        this.stage = roundTitle(event);
        this.branch = event.branch;
        break;
      case 'sleep':
        this.wakeAt = now + event.ms;
        break;
      case 'agent-start':
        this.steps.set(actor, { branch: event.branch, activity: 'thinking', since: now });
        break;
      case 'command-start':
        this.steps.set(actor, { branch: event.branch, activity: event.command, since: now });
        break;
      case 'tool-call':
        if (step) step.activity = `${event.tool} ${event.subject}`;
        break;
      case 'tool-result':
        if (step) step.activity = 'thinking';
        break;
      case 'agent-end':
        this.costUsd += event.costUsd ?? 0;
        this.steps.delete(actor);
        break;
      case 'command-end':
        this.steps.delete(actor);
    }
  }

  rows(now: number, { width, colors }: Look): string[] {
    // The last column stays free, since terminals differ on where a full line leaves the cursor.
    const row = (...parts: string[]) => fit(parts.filter(Boolean).join(' · '), width - 1);
    const steps = [...this.steps].map(([actor, { branch, activity, since }]) =>
      row(branch ?? actor, duration(now - since), activity),
    );
    const sleeping = this.wakeAt > now ? [row(`Next in ${duration(this.wakeAt - now + 999)}`)] : [];
    const totals = row(this.stage, duration(now - this.began), dollars(this.costUsd), this.branch);
    return ['', ...[...steps, ...sleeping].map(colors.dim), colors.bold(totals)];
  }
}
