import { createLogger } from '@debrief/shared/service';
import { expect, test } from '@jest/globals';
import { ifCompleted, runPhases } from './findings.ts';
import { Halt } from './halt.ts';

test('a failure skips the phases that need success, and loses nothing that others learned', async () => {
  const result = await runPhases(createLogger('runner', 'silent'), [
    async () => ({ cost_usd: 2, evidence: { denied_tools: ['Bash'] } }),
    () => Promise.reject(new Halt('failed', 'timeout', 'Too slow.')),
    ifCompleted(async () => ({ pushed: true })),
    async ({ ending }) => ({ chunks: 3, evidence: { notes: [ending.outcome] } }),
  ]);

  expect(result).toEqual({
    ending: { outcome: 'failed', reason: 'timeout', error: 'Too slow.' },
    cost_usd: 2,
    chunks: 3,
    evidence: { denied_tools: ['Bash'], notes: ['failed'] },
  });
});
