import { availableParallelism } from 'node:os';

export default {
  testEnvironment: '<rootDir>/test/support/jest-environment.ts',
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  // `npm run test:system` runs these.
  testPathIgnorePatterns: ['<rootDir>/test/system/'],
  watchman: false,
  testTimeout: 120_000,
  // A story often waits for git, the disk or a timer, which leaves a core free.
  maxWorkers: availableParallelism() + 1,
  // The tests start thousands of processes, which is slow from one that has grown large.
  workerIdleMemoryLimit: '300MB',
  globalSetup: '<rootDir>/test/support/temp.ts',
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  transform: {
    '^.+\\.ts$': ['@swc/jest', { jsc: { parser: { syntax: 'typescript' }, target: 'es2022' } }],
  },
};
