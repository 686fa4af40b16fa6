export type Resource = 'memory' | 'processes';

/** What is needed to find one job's processes and files. */
export interface Gauged {
  /** The process that the worker started, once it has. */
  pid?: number;
  /** Set if no other item's processes have it. */
  uid?: number;
  /** How much it keeps in the temporary folders, given the id of its runner. */
  temporaryBytes?: (runner: number) => Promise<number>;
}

/** Measures one item's jobs against the limits that they share. */
export interface Gauge {
  /** `doors` are the files through which the job joins its cgroups. `inside` goes before its runner. */
  add(job: Gauged): { doors: string[]; inside: string[] };
  /** The jobs that are to be ended. */
  excesses(): Promise<{ job: Gauged; resource: Resource; kill: () => Promise<void> }[]>;
  remove(job: Gauged): Promise<void>;
  close(): Promise<void>;
}

export function largest<T>(items: T[], sizeOf: (item: T) => number): T | undefined {
  return items.toSorted((a, b) => sizeOf(b) - sizeOf(a))[0];
}
