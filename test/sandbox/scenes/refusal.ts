// Prints which mode opens, or why none does.
import { networkInterfaces } from 'node:os';
import { openIsolation } from '../../../src/jobs/local/isolation.js';

if (Object.keys(networkInterfaces()).length > 0) throw new Error('Run this in a new namespace.');
try {
  const isolation = await openIsolation(JSON.parse(process.argv[2]));
  await isolation.close();
  console.log(JSON.stringify(isolation.mode));
} catch (error) {
  console.log(JSON.stringify(error.message));
}
