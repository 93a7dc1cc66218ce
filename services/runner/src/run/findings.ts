// How the values that phases return add up to a run's result.
import type { Logger } from '@debrief/shared/service';
import type { RunResult } from '@debrief/shared/task';
import { endingOf, Halt } from './halt.ts';

/** What one phase learned. Its evidence adds to the earlier evidence; other fields replace. */
export type Findings = Partial<RunResult>;

/** Gets the result so far. If it throws, the error becomes the run's ending. */
export type Phase = (soFar: Readonly<RunResult>) => Promise<Findings | void>;

/**
 * Runs every phase in order, even after one fails, and never rejects. When the check times out,
 * for example, the agent's cost is still reported and its work is still saved.
 */
export async function runPhases(log: Logger, phases: Phase[]): Promise<RunResult> {
  let result: RunResult = { ending: { outcome: 'completed' }, evidence: {}, chunks: 0 };
  for (const phase of phases) {
    try {
      result = withFindings(result, (await phase(result)) ?? {});
    } catch (error) {
      if (!(error instanceof Halt)) log.warn({ err: error }, 'the run met a fault');
      result = withFindings(result, { ending: endingOf(error) });
    }
  }
  return result;
}

/** Skips the phase once the run has failed, been stopped, or asked a question. */
export function ifCompleted(phase: Phase): Phase {
  return async (soFar) => (soFar.ending.outcome === 'completed' ? phase(soFar) : undefined);
}

export function withFindings(result: RunResult, findings: Findings): RunResult {
  return { ...result, ...findings, evidence: { ...result.evidence, ...findings.evidence } };
}
