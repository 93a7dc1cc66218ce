import type { Activity, Client, Task } from '@debrief/shared/client';
import { oneLine, paint, printable } from '../terminal.ts';

const CALL_WIDTH = 120;

/** Shows on stderr what a task does from its current run on. Returns the function that ends it. */
export function showProgress(client: Client, id: string): () => Promise<void> {
  const ending = new AbortController();
  // An error here is ignored: the wait for the task gets the same error, and reports it.
  const following = follow(client, id, ending.signal).catch(() => undefined);
  return () => {
    ending.abort();
    return following;
  };
}

async function follow(client: Client, id: string, signal: AbortSignal): Promise<void> {
  const { data: runs } = await client.listRuns(id);
  const lastEnded = runs.find((run) => run.ended_at)?.number ?? 0;
  let state: string | undefined;
  let midLine = false;
  const write = (text: string, continues = false): void => {
    process.stderr.write(`${midLine && !continues ? '\n' : ''}${text}${continues ? '' : '\n'}`);
    midLine = continues;
  };

  for await (const event of client.taskEvents(id, { signal })) {
    if (event.event === 'task') {
      const next = describeState(event.data);
      if (next !== state && event.data.status === 'working') write(faint(next));
      state = next;
    } else if (event.data.run > lastEnded) {
      const text = describeActivity(event);
      if (text) write(text, event.event === 'text' && event.data.delta);
    }
  }
  if (midLine) process.stderr.write('\n');
}

function describeState({ id, state, error }: Task): string {
  return oneLine(`${id} is ${state}${error ? `: ${error}` : ''}`);
}

function describeActivity({ event, data }: Activity): string | undefined {
  if (event === 'text') return data.main ? printable(data.text) : undefined;
  if (event !== 'tool_call') return undefined;
  return faint(describeCall(data));
}

export function describeCall({ name, input }: { name: string; input?: unknown }): string {
  return oneLine(`> ${name} ${mainArgument(input)}`, CALL_WIDTH);
}

/** A tool's first text argument is nearly always its command, path or pattern. */
function mainArgument(input: unknown): string {
  const values: unknown[] = typeof input === 'object' && input ? Object.values(input) : [input];
  return values.find((value) => typeof value === 'string') ?? '';
}

function faint(text: string): string {
  return paint('dim', text, process.stderr);
}
