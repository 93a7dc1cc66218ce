// What stands behind a verdict of done: the check, the review, and the flags beside them.
import { z } from 'zod';

export const proofSchema = z.enum(['none', 'checked', 'reviewed']).meta({
  id: 'Proof',
  description:
    "`none`: only the agent's word. `checked`: `verify` passed. `reviewed`: a reviewer approved too.",
});
export type Proof = z.infer<typeof proofSchema>;

export const flagSchema = z
  .object({ code: z.enum(['no_changes', 'tests_removed']), detail: z.string() })
  .meta({ id: 'Flag', description: 'A cause for doubt. It does not decide the status.' });
export type Flag = z.infer<typeof flagSchema>;

export const reviewSettingsSchema = z.object({
  type: z.string().optional().describe("Absent: the task's own agent type."),
  model: z.string().optional(),
  instructions: z.string().optional(),
  rounds: z.int(),
});
export type ReviewSettings = z.infer<typeof reviewSettingsSchema>;

export const reviewSchema = z
  .object({
    verdict: z.enum(['approved', 'changes']),
    findings: z.string().optional().describe('What the reviewer asks to be changed.'),
    report: z.string().optional().describe('What it wrote before its verdict.'),
    agent: z.string(),
  })
  .meta({ id: 'Review' });
export type Review = z.infer<typeof reviewSchema>;

interface Judged {
  finished: boolean;
  evidence: { verify?: { exit_code: number }; review?: Review };
}

/** Nothing unless the brief says done. With no `verify`, even an approval is only a model's word. */
export function proofOf({ finished, evidence: { verify, review } }: Judged): Proof | undefined {
  if (!finished) return undefined;
  if (verify?.exit_code !== 0) return 'none';
  return review?.verdict === 'approved' ? 'reviewed' : 'checked';
}
