import type { Ending, Interaction, Usage } from '@debrief/shared/task';

/** What an agent is seen to do. `main` is false inside a sub-agent. */
export type AgentEvent =
  | { type: 'text'; text: string; main: boolean; delta?: true }
  | { type: 'tool_call'; id: string; name: string; input: unknown }
  | { type: 'tool_result'; id: string; output: string; failed: boolean };

/** The agent's own `Outcome:` line. */
export interface DeclaredOutcome {
  outcome: 'finished' | 'unfinished' | 'blocked';
  detail?: string;
}

/** All that Debrief needs from a log. It is bounded, whatever the log's size. */
export interface Reading {
  /** From the log alone: the exit code is not known here. */
  ending: Ending;
  session_id?: string;
  summary?: string;
  declared?: DeclaredOutcome;
  /** The end of the main agent's last message. */
  last_message: string;
  /** The user's first prompt, in the formats that record it. */
  instructions?: string;
  interactions: Interaction[];
  usage: Usage;
  /** The parts of `usage` that also count the session's earlier processes. */
  running_totals: (keyof Usage)[];
  open_todos: string[];
  /**
   * The agent wrote to its to-do list in this log, so `open_todos` replaces an earlier run's list.
   */
  kept_todos?: true;
  denied_tools: string[];
}
