import type { Asked } from '../ending.ts';
import type { Offer } from '../needs.ts';
import type { Reason } from '../reasons.ts';
import type { Checkpoint, RunRecord, RunResult, TaskRecord } from '../record.ts';
import type { Answer, Changes, Message, Overrides } from '../requests.ts';
import type { AgentChoice, Brief, Interaction, Pin } from '../schema.ts';
import type { LandingEvent } from './landing/events.ts';

/** Why a task has not started. With no reason, nothing but a free slot is missing. */
export interface Wait {
  reason?: Reason;
  error?: string;
  held_until?: string;
  blocked?: boolean;
}

export type Claim = Pick<
  RunRecord,
  'id' | 'runner' | 'runner_id' | 'format' | 'sandboxed' | 'lease_ms' | 'seat' | 'share_usd'
>;

export interface Judgement {
  request: number;
  /** The latest run that was read. The brief is about this one. */
  run_number: number;
  /** Of the runs that were read and wrote one, oldest first. The last becomes the task's. */
  summaries: { run_number: number; summary: string }[];
  brief?: Brief;
  /** What the ending asks in prose. It is opened only if the verdict is `waiting_on_you`. */
  question?: Asked;
  /** The ending has an `Outcome:` line. */
  declared?: boolean;
}

/** `by_member` is set when a member's token sent it, or when it passes on work that a member steered. */
export type TaskEvent = (Happening | LandingEvent) & { by_member?: boolean };

type Happening =
  | { type: 'released'; checkpoint?: Checkpoint }
  | { type: 'time_came' }
  | { type: 'expired' }
  | { type: 'waiting'; wait: Wait }
  | { type: 'rerouted'; agent: AgentChoice }
  | { type: 'claimed'; delivery: number; claim: Claim; offer?: Offer }
  | { type: 'checkpointed'; run: string; checkpoint: Checkpoint; pushing?: string }
  | { type: 'run_ended'; run: string; result: RunResult }
  | { type: 'lease_expired'; run: string; chunks: number }
  | { type: 'judged'; judgement: Judgement }
  | { type: 'judging_failed'; request: number; error: string }
  | { type: 'answered'; answer: Answer; by: string }
  | { type: 'followed_up'; message: Message; by: string; idempotency?: TaskRecord['idempotency'] }
  | { type: 'retried'; overrides: Overrides; by: string }
  | { type: 'cancelled'; by: string; reason?: string }
  | { type: 'changed'; changes: Changes; by: string }
  | { type: 'resummarized' }
  | { type: 'pinned'; pin?: Pin; by: string };

export type EventOf<Type extends TaskEvent['type']> = Extract<TaskEvent, { type: Type }>;

export interface Refusal {
  refused:
    | 'wrong_state'
    | 'question_not_open'
    | 'answer_mismatch'
    | 'interactions_limit'
    | 'expired'
    | 'idempotency_mismatch'
    /** From an outdated job, or from a run that has lost its lease. */
    | 'stale'
    /** The task is already as the event would leave it. */
    | 'unchanged';
  /** For a person: the cause, and what to do. */
  detail: string;
}

/** Fields to change, where `undefined` clears one. Interactions can only be appended. */
export type Patch = Partial<Omit<TaskRecord, 'interactions'>>;
export type Move = Patch & { append?: Interaction[] };
export type Step = Move | Refusal;

export function refuse(refused: Refusal['refused'], detail: string): Refusal {
  return { refused, detail };
}

export const STALE = refuse('stale', 'The task has moved on.');
export const UNCHANGED = refuse('unchanged', 'The task is already so.');
