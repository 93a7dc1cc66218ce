import type { Asked, Reason, Usage } from '@debrief/shared/task';
import type { AgentEvent } from './events.ts';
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

export interface QuestionCall {
  question: Asked;
  /** False if the call returns at once, and the answer comes as the next prompt. */
  waits: boolean;
}

export type Text = Extract<AgentEvent, { type: 'text' }>;
export type ToolCall = Extract<AgentEvent, { type: 'tool_call' }>;
export type ToolResult = Extract<AgentEvent, { type: 'tool_result' }>;

/** What a record says about the run, beside what the agent is seen to do. */
type Signal =
  /** The agent is at work, so an earlier ending was not the last. */
  | { type: 'working' }
  /** The user began a turn. Some formats leave out the words. */
  | { type: 'prompt'; text?: string }
  /** A copy of the last message, for logs that lack the original. */
  | { type: 'recap'; text: string }
  /** The CLI itself names the question, so any other call that waits is void. */
  | ({ type: 'asked' } & QuestionCall)
  /** A message that was a question if the turn goes on after it. */
  | { type: 'maybe_asked'; question: Asked }
  | { type: 'answered'; id: string; question?: Asked; answers: Fields }
  | { type: 'todos'; todos: Todo[] }
  | { type: 'denied'; tool: string }
  /** `running` parts are totals so far; the others add to what came before. */
  | { type: 'usage'; usage: Usage; running: (keyof Usage)[] }
  | { type: 'background'; tasks: string[] }
  | { type: 'background_task'; id: string; running: boolean }
  /** It explains an ending that follows. Unless it is `passing`, it stands in for a missing one. */
  | { type: 'trouble'; trouble: Trouble; passing: boolean }
  | { type: 'completed' }
  | { type: 'failed'; trouble: Trouble };

export type LogEvent = AgentEvent | Signal;

/** One record of a log, decoded. */
export interface Entry {
  events: LogEvent[];
  /** It comes from a sub-agent. */
  nested?: boolean;
  /** Its words are the CLI's own, not the model's. */
  synthetic?: boolean;
  /** Shared by the records that carry the blocks of one message. */
  message_id?: string;
  session_id?: string;
  timestamp?: string;
}

/** One kind of log. Decoding keeps no state: a record's events depend on that record alone. */
export interface Dialect {
  name: string;
  /** For the same records saved as one JSON value. */
  aliases?: { array: string; object: string };
  /** For speed only: the start of a line that carries nothing but a tool's output. */
  bulk?: RegExp;
  /** For speed only: the start of a mere message or call, `unless` its line holds one of these. */
  routine?: { start: RegExp; unless: string[] };
  /** Whether only this kind of log would hold the record. */
  recognises(record: Fields): boolean;
  decode(record: Fields): Entry;
}
