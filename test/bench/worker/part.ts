/** Runs one part of a scenario, and sends its figures to the parent. */
import { SCENARIOS } from './scenarios.js';

// Leaving by `exit` ends the worker and removes the temporary folders.
for (const event of ['SIGINT', 'SIGTERM', 'disconnect']) process.on(event, () => process.exit(1));

const [name, index] = process.argv.slice(2);
process.send!(await SCENARIOS[name].parts[Number(index)](), () => process.exit(0));
