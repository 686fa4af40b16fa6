/** GitHub's time. `now` is in milliseconds; stamps are whole seconds and never go backwards. */
export class Clock {
  #source: () => number;
  #offset = 0;
  #latest = 0;

  constructor(source: () => number) {
    this.#source = source;
  }

  now() {
    return this.#source() + this.#offset;
  }

  advance(ms: number) {
    this.#offset += ms;
  }

  /** The time of a new event, at least a second later than `after`. */
  stamp(after?: string) {
    const earliest = after ? Date.parse(after) + 1000 : 0;
    this.#latest = Math.max(this.#latest, this.now(), earliest);
    return timestamp(this.#latest);
  }
}

export const timestamp = (ms: number) => new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');
