import type { Asked, Reason, Usage } from '@debrief/shared/task';
import type { AgentEvent } from './reading.ts';
import type { Fields } from './json.ts';

/** What a log says about something that went wrong. Any part may be missing. */
export interface ErrorReport {
  reason?: Reason;
  message?: string;
  /** Of the provider's HTTP reply. */
  status?: number;
  /** In milliseconds since the epoch. */
  resets_at?: number;
  /** The limit is one model's, and the account's other models still work. */
  model_only?: boolean;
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
  /** The agent started working again, so a result seen earlier in the log no longer ends it. */
  | { type: 'working' }
  /** The user began a turn. Some formats leave out the words. */
  | { type: 'prompt'; text?: string }
  /** The output limit cut the last message, and the next one is its second half. */
  | { type: 'cut' }
  /** A copy of the last message, for logs that lack the original. */
  | { type: 'recap'; text: string }
  /**
   * The CLI says which question it stopped for. Any other question call still waiting is dropped.
   */
  | ({ type: 'asked' } & QuestionCall)
  /** Codex prints a question like a final answer. It was a question only if the turn goes on. */
  | { type: 'maybe_asked'; question: Asked }
  | { type: 'answered'; id: string; question?: Asked; answers: Fields }
  | { type: 'todos'; todos: Todo[] }
  | { type: 'denied'; tool: string }
  /** The fields named in `running` are totals so far. The others are added to earlier reports. */
  | { type: 'usage'; usage: Usage; running: (keyof Usage)[] }
  | { type: 'background'; tasks: string[] }
  | { type: 'background_task'; id: string; running: boolean }
  /**
   * An error on the way, such as a 429, which explains a failure that follows. If the log stops
   * here, the run failed with this error, unless it is `recoverable` ("Reconnecting…").
   */
  | { type: 'error'; report: ErrorReport; recoverable: boolean }
  | { type: 'completed' }
  | { type: 'failed'; report: ErrorReport };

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
  /**
   * For speed only: matches the start of an ordinary message or tool call, which `skim` may leave
   * unparsed. A line that holds one of the `unless` strings is always parsed.
   */
  routine?: { start: RegExp; unless: string[] };
  /** Whether only this kind of log would hold the record. */
  recognises(record: Fields): boolean;
  decode(record: Fields): Entry;
}
