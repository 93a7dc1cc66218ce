import type { Evidence } from '@debrief/shared/task';
import type { Reading } from './reading.ts';

/**
 * What a log shows against "done": open to-do items, and tools that the agent was denied.
 *
 * `earlierTodos` were left open by the run before. An agent that lists "Write tests", asks a
 * question, and never touches its list after the answer, still has that item open.
 */
export function evidenceIn(reading: Reading, earlierTodos: string[] = []): Evidence {
  const { denied_tools } = reading;
  const open_todos = reading.kept_todos ? reading.open_todos : earlierTodos;
  return {
    ...(open_todos.length > 0 && { open_todos }),
    ...(denied_tools.length > 0 && { denied_tools }),
  };
}
