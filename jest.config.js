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
  // Tests wait for states, so this only bounds one that has hung.
  testTimeout: 180_000,
};
