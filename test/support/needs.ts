import { describe } from '@jest/globals';

/**
 * `describe`, for tests that need something of the machine. Without it they are skipped with a
 * warning that gives `remedy`. In CI they fail instead, since nobody reads a warning there.
 */
export function describeIf(available: unknown, remedy: string) {
  return (name: string, tests: () => void) => {
    if (available) return describe(name, tests);
    if (process.env.CI) throw new Error(`The tests of "${name}" cannot run. ${remedy}`);
    process.stderr.write(`\n*** SKIPPED: the tests of "${name}". ${remedy} ***\n\n`);
    return describe.skip(name, tests);
  };
}
