import { createParser } from 'eventsource-parser';
import { amount, fields, parseFields, string, type Fields } from '../agent/fields.js';
import { priceOf, type Usage } from './prices.js';

const CHARACTERS_PER_TOKEN = 4;
/** A request with images has far more bytes than that ratio suggests. */
const MAX_ESTIMATED_INPUT = 200_000;

/**
 * Prices one request to the model. The provider bills a reply that is cut short too, so the meter
 * charges an estimate from the start, and corrects it as the provider's own figures arrive.
 */
export class Meter {
  readonly #usage: Usage = { input: 0, output: 0, cacheWrite: 0, longCacheWrite: 0, cacheRead: 0 };
  #chargedUsd = 0;
  #began = false;

  constructor(
    private readonly model: string,
    /** Takes the change in the price, which a correction makes negative. */
    private readonly charge: (usd: number) => void,
  ) {}

  sent(bytes: number): void {
    this.#update({ input: Math.min(bytes / CHARACTERS_PER_TOKEN, MAX_ESTIMATED_INPUT) });
  }

  /** The provider refused the request, or never had it. */
  refund(): void {
    this.#update({ input: 0 });
  }

  /** A reply that is not streamed was given up, and may have run to any length up to its limit. */
  abandoned(maxTokens: number): void {
    this.#update({ output: maxTokens });
  }

  /** Takes a whole message, or an event that has a `usage`. */
  read(message: Fields): void {
    const usage = fields(message.usage);
    const { input, output, cacheWrite, longCacheWrite, cacheRead } = this.#usage;
    const written = amount(usage.cache_creation_input_tokens) ?? cacheWrite + longCacheWrite;
    const long = amount(fields(usage.cache_creation).ephemeral_1h_input_tokens) ?? longCacheWrite;
    this.#began = true;
    this.#update({
      input: amount(usage.input_tokens) ?? input,
      output: amount(usage.output_tokens) ?? output,
      cacheWrite: Math.max(0, written - long),
      longCacheWrite: long,
      cacheRead: amount(usage.cache_read_input_tokens) ?? cacheRead,
    });
  }

  /** Gives a function that takes a streamed reply, chunk by chunk. */
  stream(): (chunk: Buffer) => void {
    const decoder = new TextDecoder();
    const parser = createParser({ onEvent: ({ data }) => this.#readEvent(parseFields(data)) });
    return (chunk) => parser.feed(decoder.decode(chunk, { stream: true }));
  }

  #readEvent(event: Fields): void {
    if (event.type === 'message_start') this.read(fields(event.message));
    if (event.type === 'error' && !this.#began) this.refund();
    if (event.type === 'message_delta') this.read(event);
    if (event.type === 'content_block_delta') {
      const { text, partial_json, thinking } = fields(event.delta);
      const written = string(text ?? partial_json ?? thinking);
      this.#update({ output: this.#usage.output + written.length / CHARACTERS_PER_TOKEN });
    }
  }

  #update(change: Partial<Usage>): void {
    const before = this.#chargedUsd;
    this.#chargedUsd = priceOf(this.model, Object.assign(this.#usage, change));
    this.charge(this.#chargedUsd - before);
  }
}
