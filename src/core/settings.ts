/** What a snapshot holds only where a task wants it, since it costs more to read or to watch. */
export type Fact = 'checks' | 'conflicts';

/** A repository's settings, after `.github/oompa.yml` has been read and the host's limits applied. */
export interface RepositorySettings {
  instructions: string;
  setup: string[];
  /** `undefined` leaves it to the Makefile's targets. */
  verify: string[] | undefined;
  /** The keys of the tasks that are switched on, such as `fix-ci`, and the facts that those need. */
  switchedOn: string[];
  watches: Fact[];
  evolve: { rounds: number; challengers: number };
  publish: 'pull-request' | 'handoff';
  signOff: boolean;
  /** What CI may hand to unreviewed code: secrets by name, and permissions such as `contents: write`. */
  ciSecrets: string[];
  /** More hosts that a private repository's jobs may reach, in lower case. */
  network: string[];
  /** Ordinary accounts that count as bots, in lower case. */
  bots: string[];
  issueBudget: number;
}

/** How people call for a task. The settings file and the reading of comments derive from these. */
export interface TaskNames {
  /** `/oompa <command>` asks for it. */
  command?: string;
  /** A key of `.github/oompa.yml` that has it done unasked. */
  setting?: { key: string; description: string };
  reads?: Fact;
}

/** The one command that is no task's. */
export const STOP = 'stop';
