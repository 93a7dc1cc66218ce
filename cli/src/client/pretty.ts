// A run's output as the page shows it: the agent's words, and a line for each tool call.
import { formatSchema } from '@debrief/shared/fleet';
import { type AgentEvent, createActivityDecoder } from '@debrief/transcript';
import { oneLine, printable } from '../terminal.ts';
import { describeCall } from './progress.ts';

const RESULT_LINES = 5;
const RESULT_WIDTH = 160;

type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** `format` is the log's `Log-Format` header. One that this version does not know is shown as text. */
export async function* prettify(log: Bytes, format: string | null): AsyncGenerator<Uint8Array> {
  const decoder = createActivityDecoder(formatSchema.catch('text').parse(format));
  let midLine = false;

  function render(events: AgentEvent[]): Uint8Array {
    let out = '';
    for (const event of events) {
      const continues = event.type === 'text' && event.delta;
      const text = describe(event);
      if (!text) continue;
      out += continues ? text : `${midLine ? '\n' : ''}${text.trimEnd()}\n`;
      midLine = !out.endsWith('\n');
    }
    return Buffer.from(out);
  }

  for await (const bytes of log) yield render(decoder.push(bytes));
  yield render(decoder.end());
  if (midLine) yield Buffer.from('\n');
}

function describe(event: AgentEvent): string {
  if (event.type === 'tool_call') return describeCall(event);
  if (event.type === 'text') return `${event.main ? '' : 'Sub-agent: '}${printable(event.text)}`;
  const lines = event.output.split('\n').filter((line) => line.trim());
  const hidden = lines.length - RESULT_LINES;
  return [
    ...(event.failed ? ['(failed)'] : []),
    ...lines.slice(0, RESULT_LINES).map((line) => oneLine(line, RESULT_WIDTH)),
    ...(hidden > 0 ? [`(${hidden} more)`] : []),
  ]
    .map((line) => `    ${line}`)
    .join('\n');
}
