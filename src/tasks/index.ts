import { feedback } from './feedback.js';
import { fixCi } from './fix-ci.js';
import { implement } from './implement.js';
import type { Task } from './task.js';
import { update } from './update.js';

/** Every task, the most pressing first. */
export const TASKS: readonly Task[] = [implement, feedback, update, fixCi];
