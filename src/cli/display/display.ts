import { createLogUpdate } from 'log-update';
import picocolors from 'picocolors';
import type { RefineEvent } from '../../refine/events.js';
import { inertJson } from './json.js';
import type { Look } from './layout.js';
import { StatusLine } from './status-line.js';
import { Transcript } from './transcript.js';

const TICK_MS = 250;

export interface DisplayOptions {
  /** Whether escape codes may be written. Without them there is no status line either. */
  color: boolean;
  json?: boolean;
  verbose?: boolean;
  statusLine?: boolean;
}

export type Output = NodeJS.WritableStream & { columns?: number };

/** Prints events, live or replayed. `close` must be called to see the last of them. */
export class Display {
  private readonly transcript = new Transcript();
  private readonly colors;
  private readonly live;
  private unwritten = '';

  constructor(
    private readonly output: Output,
    private readonly options: DisplayOptions,
  ) {
    this.colors = picocolors.createColors(options.color);
    if (options.color && options.statusLine && !options.json) {
      this.live = {
        status: new StatusLine(Date.now()),
        draw: createLogUpdate(output, { showCursor: true }),
        clock: setInterval(() => this.drawStatus(), TICK_MS).unref(),
        drawnAt: 0,
      };
    }
  }

  readonly show = (event: RefineEvent): void => {
    this.live?.status.follow(event, Date.now());
    const lines = this.options.json ? [jsonLine(event)] : this.transcript.lines(event, this.look);
    if (lines.length === 0) return;
    // Events come in bursts, and a burst takes one write.
    if (this.unwritten === '') queueMicrotask(() => this.flush());
    this.unwritten += `${lines.join('\n')}\n`;
  };

  close(): void {
    this.flush();
    clearInterval(this.live?.clock);
    this.live?.draw.clear();
  }

  private get look(): Look {
    const { verbose = false } = this.options;
    return { width: this.output.columns || Infinity, colors: this.colors, verbose };
  }

  private flush(): void {
    if (this.unwritten === '') return;
    this.live?.draw.clear();
    this.output.write(this.unwritten);
    this.unwritten = '';
    // Under a flood of output, the clock's own ticks are enough.
    if (this.live && Date.now() - this.live.drawnAt > 15) this.drawStatus();
  }

  private drawStatus(): void {
    if (!this.live) return;
    this.live.draw(this.live.status.rows(Date.now(), this.look).join('\n'));
    this.live.drawnAt = Date.now();
  }
}

function jsonLine(event: RefineEvent): string {
  return inertJson({ time: new Date().toISOString(), ...event });
}
