// The program that an executor starts inside the sandbox, once for each job. Its stdin and stdout
// are the link to the worker. Each import here and below adds to the start of every job.
import { Duplex } from 'node:stream';
import { serve } from './serve.js';

// A project's scripts may well run `pkill node`.
process.title = 'oompa-runner';
// Node would otherwise open its debugger to the job.
process.on('SIGUSR1', () => {});

await serve(Duplex.from({ readable: process.stdin, writable: process.stdout }));
process.exit();
