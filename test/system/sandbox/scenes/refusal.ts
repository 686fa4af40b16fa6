// Prints which mode opens, or why none does.
import { networkInterfaces } from 'node:os';
import { openLocalExecutor } from '../../../../src/jobs/local/executor.js';

if (Object.keys(networkInterfaces()).length > 0) throw new Error('Run this in a new namespace.');
try {
  const executor = await openLocalExecutor(JSON.parse(process.argv[2]));
  await executor.close();
  console.log(JSON.stringify(executor.name));
} catch (error) {
  console.log(JSON.stringify(error.message));
}
