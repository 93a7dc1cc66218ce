import { once } from 'node:events';
import { z } from 'zod';
import { endpoint, untilHangUp } from '../http/endpoint.ts';
import { invalid } from '../http/problem.ts';
import { openEventStream } from '../http/sse.ts';
import { eventIdSchema, positionAfter } from '../live/position.ts';
import { findRow } from '../tasks/find.ts';

const SSE = 'text/event-stream';
/** All readers share one feed, so one that falls this far behind is cut off, and reloads. */
const MAX_BACKLOG_BYTES = 8 * 1024 * 1024;

const taskEvents = endpoint(
  {
    name: 'taskEvents',
    method: 'get',
    path: '/api/tasks/{id}/events',
    summary: "Replay a task's runs, then follow it",
    access: 'viewer',
    headers: z.object({
      'last-event-id': eventIdSchema.optional().describe('Resumes after this event.'),
    }),
    reply: {
      description: 'Events named `text`, `tool_call`, `tool_result`, `stderr` and `task`.',
      stream: SSE,
    },
  },
  async (call) => {
    const { api, res, id, headers } = call;
    const from = positionAfter(headers['last-event-id']);
    const { run } = await findRow(call);
    if (from.run > (run?.number ?? 1)) {
      throw invalid([{ field: 'last-event-id', message: 'is not an event of this task' }]);
    }
    const signal = untilHangUp(call);
    const stream = openEventStream(res, signal);
    for await (const frames of api.follow(id, from, signal)) await stream.send(frames);
  },
);

const changes = endpoint(
  {
    name: 'changes',
    method: 'get',
    path: '/api/events',
    summary: 'Follow the changes of all the tasks that the token can see',
    access: 'viewer',
    reply: { description: 'Events named `task`, with a list row, and `deleted`.', stream: SSE },
  },
  async (call) => {
    const { api, res, caller } = call;
    const signal = untilHangUp(call);
    const stream = openEventStream(res, signal);
    api.changes.subscribe(
      caller.scope,
      (frames) => {
        if (res.writableLength > MAX_BACKLOG_BYTES) res.destroy();
        else stream.push(frames);
      },
      signal,
    );
    if (!signal.aborted) await once(signal, 'abort');
  },
);

export const eventEndpoints = [taskEvents, changes];
