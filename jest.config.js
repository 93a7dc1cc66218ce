import { availableParallelism } from 'node:os';

export default {
  testMatch: ['**/*.test.ts'],
  modulePathIgnorePatterns: ['<rootDir>/dist', '<rootDir>/test/agent-clis'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: {
    '\\.ts$': [
      '@swc/jest',
      { jsc: { target: 'es2023', experimental: { keepImportAttributes: true } } },
    ],
  },
  // Each end-to-end file runs servers of its own, and mostly waits for them.
  maxWorkers: Math.max(3, Math.floor(availableParallelism() / 3)),
  // Of a file's `test.concurrent`s. More would only raise the load, and starve the other files' leases.
  maxConcurrency: 3,
  // A worker keeps the modules of every file that it ran, and with a gigabyte of them it needs more
  // than Jest's half second to exit. One that has leaked a handle is still reported.
  workerGracefulExitTimeout: 10_000,
  // Tests wait for states, so this only bounds one that has hung.
  testTimeout: 900_000,
};
