import { formatSchema } from '../../fleet/agents.ts';
import { reasonSchema } from '../../task/reasons.ts';
import type { RunRecord } from '../../task/record.ts';
import { runSchema } from '../../task/run.ts';
import { outcomeSchema, runKindSchema, phaseSchema, taskSchema } from '../../task/schema.ts';
import { type Fields, flag, number, oneOf, required, shaped, text } from './fields.ts';

/** A run, both inside its task and in the `runs` collection. */
export const RUN_FIELDS: Fields<RunRecord> = {
  number: required(number),
  kind: oneOf(runKindSchema.options),
  runner: required(text),
  agent: required(text),
  model: text,
  sandboxed: flag,
  started_at: required(text),
  ended_at: text,
  outcome: oneOf(outcomeSchema.options),
  reason: oneOf(reasonSchema.options),
  error: text,
  exit_code: number,
  cost_usd: number,
  tokens: shaped(runSchema.shape.tokens),
  summary: text,

  // Clients see none of these, except for the check's result in `evidence`.
  id: required(text),
  runner_id: required(text),
  format: required(oneOf(formatSchema.options)),
  lease_ms: required(number),
  seat: number,
  share_usd: number,
  stop: oneOf(['cancelled', 'interrupted']),
  phase: oneOf(phaseSchema.options),
  last_output_at: text,
  chunks: number,
  evidence: shaped(taskSchema.shape.brief.unwrap().shape.evidence),
};
