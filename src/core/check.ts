/** The newest run of one of the repository's own CI checks, on a pull request's head. */
export interface Check {
  name: string;
  /** Two workflows can each have a job of one name. */
  workflow?: string;
  /** `cancelled`: by a person or a newer run. `hidden` stands for those that we may not read. */
  state: 'pending' | 'passed' | 'failed' | 'cancelled' | 'needs-person' | 'hidden';
  failsOnBase: boolean;
  at: number;
  /** With the annotations, if it has failed. */
  summary: string;
  /** Only a GitHub Actions job has a log that we can read. */
  jobId?: number;
}

/** The part of a job's log that is about its failure. A log may come some time after its job ends. */
export interface JobLog {
  excerpt?: string;
  /** The few lines of the excerpt that tell how it failed. */
  gist?: string;
  isLate?: boolean;
}
