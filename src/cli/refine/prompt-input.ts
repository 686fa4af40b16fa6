import { createReadStream } from 'node:fs';
import { addAbortSignal } from 'node:stream';
import { path } from '../../config/values.js';
import { here } from '../sources.js';

const LIMIT_MB = 4;

/** Takes the prompt from the argument, a file or stdin, and refuses an empty one. */
export async function readPrompt(
  argument: string | undefined,
  file: string | undefined,
  signal: AbortSignal,
): Promise<string> {
  if (argument !== undefined && file !== undefined) {
    throw new Error('Give the prompt as an argument or with --file, not both.');
  }
  const given = argument ?? file ?? (process.stdin.isTTY ? '' : '-');
  let prompt = given;
  if (given === '-') prompt = await read(addAbortSignal(signal, process.stdin), 'stdin');
  else if (file !== undefined) prompt = await read(createReadStream(path(file, here())), file);
  if (prompt.trim() === '') {
    throw new Error('The prompt is empty. Give it as an argument, with --file, or on stdin.');
  }
  return prompt;
}

async function read(source: AsyncIterable<Buffer>, name: string): Promise<string> {
  const chunks = [];
  let bytes = 0;
  try {
    for await (const chunk of source) {
      bytes += chunk.length;
      if (bytes > LIMIT_MB * 1e6) throw new Error(`it is over the limit of ${LIMIT_MB} MB`);
      chunks.push(chunk);
    }
  } catch (cause) {
    throw new Error(`Cannot read the prompt from ${name}: ${(cause as Error).message}`, { cause });
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
