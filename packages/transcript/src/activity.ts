import type { Format } from '@debrief/shared/fleet';
import { CUT_MARK, cutText } from '@debrief/shared/task';
import type { LogEvent } from './dialect.ts';
import type { AgentEvent } from './reading.ts';
import { plainText, STDOUT_DIALECTS } from './formats.ts';
import { recordIn } from './json.ts';
import { forEachLine, LineFramer } from './lines.ts';
import { cutLongStrings, LONG_LINE_BYTES } from './long-strings.ts';

const ESCAPED_CUT_MARK = JSON.stringify(CUT_MARK).slice(1, -1);

export interface ActivityDecoder {
  /** The events of the lines that these bytes complete. */
  push(bytes: Uint8Array): AgentEvent[];
  /** The events of a last line that has no line end. */
  end(): AgentEvent[];
}

/**
 * A line's events depend on that line alone, so decoding can start anywhere in a log. Those of a
 * huge line are cut, since each follower would otherwise hold them whole.
 */
export function createActivityDecoder(format: Format): ActivityDecoder {
  const events: AgentEvent[] = [];
  const framer = new LineFramer((block) => {
    const lines = format === 'text' ? block : cutLongStrings(block, () => ESCAPED_CUT_MARK);
    forEachLine(lines, (line) => {
      for (const event of decodeLine(format, line)) if (isActivity(event)) events.push(event);
    });
  });
  return {
    push(bytes) {
      framer.push(bytes);
      return events.splice(0);
    },
    end() {
      framer.end();
      return events.splice(0);
    },
  };
}

function decodeLine(format: Format, line: string): LogEvent[] {
  if (format === 'text') return plainText(`${cutText(line, LONG_LINE_BYTES)}\n`).events;
  const record = recordIn(line);
  return record ? STDOUT_DIALECTS[format].decode(record).events : [];
}

function isActivity(event: LogEvent): event is AgentEvent {
  if (event.type === 'text') return event.text !== '';
  return event.type === 'tool_call' || event.type === 'tool_result';
}
