// What a program takes away from a task. A path is only ever looked up in the task's own index of
// files, and never touches a disk, so `../` has nowhere to lead.
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { indexSchema, RESULT_LIMITS, type ResultIndex, resultSchema } from '@debrief/shared/result';
import {
  downloadFile,
  downloadRange,
  listRuns,
  readOutput,
  type Store,
} from '@debrief/shared/store';
import { formatBytes, kindOf, type TaskRecord } from '@debrief/shared/task';
import { createReader } from '@debrief/transcript';
import { z } from 'zod';
import { BINARY, markAsDownload } from '../http/download.ts';
import { endpoint } from '../http/endpoint.ts';
import { ProblemError } from '../http/problem.ts';
import { findTask } from '../tasks/find.ts';

const result = endpoint(
  {
    name: 'getResult',
    method: 'get',
    path: '/api/tasks/{id}/result',
    summary: "Get the agent's last message, its JSON result and the list of its files",
    access: 'viewer',
    reply: { description: 'As the latest run that has ended left them.', schema: resultSchema },
  },
  async (call) => {
    const { store } = call.api.backend;
    const task = await findTask(call);
    const [message, value, index] = await Promise.all([
      readLastMessage(store, task),
      task.result?.json ? json(downloadFile(store, task.result.json)) : null,
      readIndex(store, task),
    ]);
    return { message, json: value, files: index.map(({ path, size }) => ({ path, size })) };
  },
);

const file = endpoint(
  {
    name: 'getFile',
    method: 'get',
    path: '/api/tasks/{id}/files/{path}',
    summary: 'Download a file that the agent added or changed',
    access: 'viewer',
    params: z.object({ path: z.string().describe("As in the result's `files`.") }),
    reply: { description: 'The file, byte for byte.', stream: BINARY },
    problems: { 404: 'There is no such task or file.', 413: 'The file was too large to keep.' },
  },
  async (call) => {
    const { api, res, params } = call;
    const task = await findTask(call);
    const index = await readIndex(api.backend.store, task);
    const found = index.find(({ path }) => path === params.path);
    if (!found) {
      const detail = 'The task has no such file. Its /result lists the ones that it has.';
      throw new ProblemError('not_found', detail);
    }
    const contents = task.result?.contents;
    if (found.offset === undefined || !contents) {
      const limits = `${formatBytes(RESULT_LIMITS.file)} for one file, or ${formatBytes(RESULT_LIMITS.files)} for all`;
      const detail = `The file is over the limit of ${limits}. \`debrief checkout\` gets it.`;
      throw new ProblemError('too_large', detail);
    }
    markAsDownload(res, found.path).set('content-length', `${found.size}`);
    await pipeline(downloadRange(api.backend.store, contents, found.offset, found.size), res);
  },
);

async function readIndex(store: Store, task: TaskRecord): Promise<ResultIndex> {
  const stored = task.result?.index;
  return stored ? indexSchema.parse(await json(downloadFile(store, stored))) : [];
}

/**
 * From the log, since a task keeps only its summary. A run in which the agent never started, such
 * as a retry of the check alone, leaves the earlier message standing.
 */
async function readLastMessage(store: Store, task: TaskRecord): Promise<string> {
  const ended = (await listRuns(store, task)).filter(
    (run) => kindOf(run) === 'work' && run.ended_at,
  );
  for (const run of ended.toReversed()) {
    const reader = createReader(run.format, { messageChars: RESULT_LIMITS.message });
    for await (const bytes of readOutput(store, task.id, run, 'stdout')) reader.push(bytes);
    const { last_message } = reader.finish();
    if (last_message || run.exit_code !== undefined) return last_message;
  }
  return '';
}

export const resultEndpoints = [result, file];
