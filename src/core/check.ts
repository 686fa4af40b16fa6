/** One of the repository's own CI checks, on a pull request's head. */
export interface Check {
  name: string;
  state: 'pending' | 'passed' | 'failed' | 'needs-person';
  failsOnBase: boolean;
  at: number;
  summary: string;
  /** Only a GitHub Actions job has a log that we can read. */
  jobId?: number;
}
