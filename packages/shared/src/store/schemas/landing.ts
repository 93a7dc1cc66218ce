import {
  type ForgeNotes,
  type LandingRecord,
  type Merge,
  mergeMethodSchema,
  type PullLink,
} from '../../task/landing.ts';
import { taskSchema } from '../../task/schema.ts';
import {
  embedded,
  type Fields,
  flag,
  listOf,
  number,
  oneOf,
  required,
  shaped,
  text,
} from './fields.ts';

export const LANDING_FIELDS: Fields<LandingRecord> = {
  landing_head: text,
  merge: embedded<Merge>({
    method: required(oneOf(mergeMethodSchema.options)),
    by: required(text),
    asked_at: required(text),
    exact: flag,
    seen: flag,
    step: required(oneOf(['turn', 'run', 'agent', 'forge'])),
    from: shaped(taskSchema.pick({ state: true, state_reason: true, error: true, question: true })),
    conflicts: listOf(text),
    mending: flag,
    pin: shaped(taskSchema.shape.pin),
    checked: embedded({ head_sha: required(text), target_sha: required(text) }),
    queued: flag,
    outage: embedded({ tries: required(number), retry_at: required(text) }),
  }),
  last_method: oneOf(mergeMethodSchema.options),
  merge_turn: text,
  done_brief: shaped(taskSchema.shape.brief),
  pull: embedded<PullLink>({
    number: required(number),
    heard: listOf(text),
    owed: oneOf(['open', 'closed']),
  }),
  pulls_merged: number,
  forge_fault: text,
  forge_notes: embedded<ForgeNotes>({
    rev: number,
    read_at: number,
    opening: flag,
    posting_at: number,
    asked: text,
    text,
    head: text,
    head_since: number,
    waiting_since: number,
  }),
};
