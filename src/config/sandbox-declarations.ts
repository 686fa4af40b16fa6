// The host settings that say how jobs are confined. They are part of `DECLARATIONS`.
import * as value from './values.js';

export const SANDBOX_DECLARATIONS = {
  isolation: {
    flag: '--isolation <mode>',
    variable: 'OOMPA_ISOLATION',
    default: 'auto',
    meaning: 'How the agent is confined: auto, bubblewrap, user or none',
    parse: value.oneOf('auto', 'bubblewrap', 'user', 'none'),
  },
  agentNetwork: {
    flag: '--agent-network <mode>',
    variable: 'OOMPA_AGENT_NETWORK',
    default: 'public',
    meaning: 'What the agent can reach: public addresses, or open for all',
    parse: value.oneOf('public', 'open'),
  },
  jobMemoryBytes: {
    flag: '--job-memory <size>',
    variable: 'OOMPA_JOB_MEMORY',
    meaning: "The memory for one item's jobs, such as 8G. If unset, half of the host's",
    parse: value.memory,
  },
  jobProcesses: {
    flag: '--job-processes <count>',
    variable: 'OOMPA_JOB_PROCESSES',
    default: '4096',
    meaning: "The most processes and threads that one item's jobs may have",
    parse: value.processes,
  },
  sandboxPaths: {
    flag: '--sandbox-path <list>',
    variable: 'OOMPA_SANDBOX_PATH',
    meaning: 'More folders that the agent may read, such as a toolchain',
    parse: value.listOf(value.path, /[,\n]|:(?=[/~])/),
  },
  sandboxEnv: {
    flag: '--sandbox-env <list>',
    variable: 'OOMPA_SANDBOX_ENV',
    meaning: 'More variables for the agent, as NAME or NAME=value',
    parse: value.anyText,
  },
};
