import { expect, test } from '@jest/globals';
import { isUnreachable } from './land.ts';

test('a push that a hook declines is not tried for ever, whatever the hook prints', () => {
  const down = 'Failed to connect to ci.example.org port 443: Connection refused';
  const declined = `remote: ${down}\n ! [remote rejected] main -> main (pre-receive hook declined)`;
  expect([isUnreachable(down), isUnreachable(declined)]).toEqual([true, false]);
});
