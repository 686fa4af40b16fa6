import { commands } from './commands.js';
import { discussion } from './discussion.js';
import type { Figure } from './figures.js';
import { fleet } from './fleet.js';
import { idle } from './idle.js';
import { memory } from './memory.js';
import { ownTime } from './own-time.js';
import { acknowledgement, commentToAgent, labelToAgent } from './react.js';

interface Scenario {
  /** Each has a process, a GitHub and a worker of its own. */
  parts: (() => Promise<Figure[]>)[];
  /** It measures the processor, so nothing runs beside it. */
  alone?: boolean;
}

export const SCENARIOS: Record<string, Scenario> = {
  idle: { parts: [() => idle(50), () => idle(100)] },
  react: { parts: [labelToAgent, commentToAgent, acknowledgement] },
  'own-time': { parts: [ownTime], alone: true },
  discussion: { parts: [discussion], alone: true },
  fleet: { parts: [fleet] },
  memory: { parts: [memory] },
  commands: { parts: [commands], alone: true },
};
