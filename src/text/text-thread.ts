// The thread in which `Texts` has long texts read.
import { parentPort } from 'node:worker_threads';
import type { Names } from './commands.js';
import { readText } from './read-text.js';

parentPort?.on('message', ({ markdown, names }: { markdown: string; names: Names }) =>
  parentPort?.postMessage(readText(markdown, names, 'thorough')),
);
