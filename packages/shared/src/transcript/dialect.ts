import type { Asked } from '../task/ending.ts';
import type { Reason } from '../task/reasons.ts';
import type { AgentEvent, Usage } from './events.ts';
import type { Fields } from './json.ts';

/** What a log says about something that went wrong. Any part may be missing. */
export interface Trouble {
  reason?: Reason;
  message?: string;
  /** Of the provider's HTTP reply. */
  status?: number;
  /** In milliseconds since the epoch. */
  resets_at?: number;
}

export interface Todo {
  text: string;
  open: boolean;
}

/** What a record says about the run, beside what the agent is seen to do. */
export type Signal =
  /** The agent is at work, so an earlier ending was not the last. */
  | { type: 'working' }
  /** The user began a turn. Some formats leave out the words. */
  | { type: 'prompt'; text?: string }
  /** A copy of the last message, for logs that lack the original. */
  | { type: 'recap'; text: string }
  /** The CLI stopped at this question. */
  | { type: 'asked'; question: Asked }
  /** A message that was a question if the turn goes on after it. */
  | { type: 'maybe_asked'; question: Asked }
  | { type: 'answered'; id: string; question?: Asked; answers: Fields }
  | { type: 'todos'; todos: Todo[] }
  | { type: 'denied'; tool: string }
  /** `running` parts are totals so far; the others add to what came before. */
  | { type: 'usage'; usage: Usage; running: (keyof Usage)[] }
  | { type: 'background'; tasks: string[] }
  | { type: 'background_task'; id: string; running: boolean }
  /** Not an ending, but it explains one that follows. */
  | { type: 'trouble'; trouble: Trouble }
  | { type: 'completed' }
  | { type: 'failed'; trouble: Trouble };

export type LogEvent = AgentEvent | Signal;

/** One record of a log, decoded. */
export interface Entry {
  events: LogEvent[];
  /** It comes from a sub-agent. */
  nested?: boolean;
  /** Shared by the records that carry the blocks of one message. */
  message_id?: string;
  session_id?: string;
  timestamp?: string;
}

/** One kind of log. Decoding keeps no state: a record's events depend on that record alone. */
export interface Dialect {
  name: string;
  /** Whether only this kind of log would hold the record. */
  recognises(record: Fields): boolean;
  decode(record: Fields): Entry;
}
