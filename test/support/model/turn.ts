import type { ModelRequest } from './request.js';

export interface Usage {
  input_tokens?: number;
  output_tokens?: number;
  cache_creation_input_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation?: { ephemeral_1h_input_tokens: number; ephemeral_5m_input_tokens: number };
}

/** What the model does with one request. Combine them by spreading: `{ ...say('…'), ...bash('…') }`. */
export interface Turn {
  text?: string;
  calls?: { name: string; input: unknown }[];
  usage?: Usage;
  stopReason?: 'refusal' | 'max_tokens';
  error?: { status: number; message: string };
  /** Holds a streamed reply after its content, until this settles. */
  pause?: Promise<unknown>;
  /** Sends pings during the pause, as the API does while the model thinks. */
  pings?: { everyMs: number; onPing: () => void };
  /** Sends the whole stream in one write. */
  atOnce?: boolean;
}

export type Script = (request: ModelRequest) => Turn | Promise<Turn>;

export const say = (text: string): Turn => ({ text });
export const call = (name: string, input: unknown): Turn => ({ calls: [{ name, input }] });
export const bash = (command: string) => call('Bash', { command });
export const write = (path: string, content: string) => call('Write', { file_path: path, content });
export const answer = (value: object) => call('StructuredOutput', value);
export const refusal = (): Turn => ({ text: 'I cannot help with that.', stopReason: 'refusal' });
export const httpError = (status: number, message = `Scripted error ${status}`): Turn => ({
  error: { status, message },
});
/** A turn that never comes. */
export const hang: Script = () => new Promise(() => {});

/** The list price of an output token of the CLI's default model. */
const USD_PER_OUTPUT_TOKEN = 20 / 1e6;

/** The same turn, with the usage that costs `usd` on the CLI's default model. */
export const costing = (usd: number, turn: Turn): Turn => ({
  ...turn,
  usage: { input_tokens: 0, output_tokens: Math.round(usd / USD_PER_OUTPUT_TOKEN) },
});

/** Plays the steps in order after each prompt, and says "Done." when they run out. */
export function turns(...steps: (Turn | Script)[]): Script {
  return (request) => {
    const step = steps[request.turn] ?? say('Done.');
    return typeof step === 'function' ? step(request) : step;
  };
}
