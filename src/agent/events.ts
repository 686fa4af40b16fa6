/** What a run does, as it happens. Every string is the model's or a tool's, so it is untrusted. */
export type AgentEvent =
  | { type: 'session'; id: string; model: string }
  | { type: 'text'; text: string }
  /** `subject` is the call's main argument: the command, the path or the pattern. */
  | { type: 'tool-call'; id: string; tool: string; subject: string }
  /** `preview` is the start of the output, and `lines` counts all of it. */
  | { type: 'tool-result'; id: string; preview: string; lines: number; failed: boolean }
  | { type: 'tool-denied'; tool: string; subject: string }
  /** A retry, a change of model and the like. */
  | { type: 'notice'; text: string };
