import { type AttachedFile, listAttachedFiles, saveUpload } from '@debrief/shared/store';
import {
  ATTACHMENT_BYTES,
  attachmentNameSchema,
  attachmentSchema,
  formatBytes,
} from '@debrief/shared/task';
import { z } from 'zod';
import { readUpload } from '../http/body.ts';
import { BINARY, sendDownload } from '../http/download.ts';
import { type Call, endpoint } from '../http/endpoint.ts';
import { pageSchema, wholeList } from '../http/paging.ts';
import { ProblemError } from '../http/problem.ts';
import { findTask } from '../tasks/find.ts';

const upload = endpoint(
  {
    name: 'uploadFile',
    method: 'post',
    path: '/api/files',
    summary: 'Upload a file, to attach to a task or a follow-up',
    access: 'member',
    query: z.strictObject({ name: attachmentNameSchema }),
    rawBody: true,
    reply: {
      status: 201,
      description: 'It expires after a day, unless a task uses it.',
      schema: attachmentSchema,
    },
    problems: { 413: `It is over ${formatBytes(ATTACHMENT_BYTES)}.` },
  },
  async ({ api, req, caller, query: { name } }) => {
    const bytes = await readUpload(req, ATTACHMENT_BYTES);
    const id = await saveUpload(api.backend.store, { name, by: caller.name }, bytes);
    return { id, name, size: bytes.length };
  },
);

const list = endpoint(
  {
    name: 'listAttachments',
    method: 'get',
    path: '/api/tasks/{id}/attachments',
    summary: 'List the files attached to a task and to its follow-ups',
    access: 'viewer',
    reply: { description: 'Named as the agent sees them.', schema: pageSchema(attachmentSchema) },
  },
  async (call) =>
    wholeList((await filesOf(call)).map(({ id, name, file }) => ({ id, name, size: file.bytes }))),
);

const download = endpoint(
  {
    name: 'getAttachment',
    method: 'get',
    path: '/api/tasks/{id}/attachments/{file}',
    summary: 'Get an attached file',
    access: 'viewer',
    params: z.object({ file: z.string() }),
    reply: { description: 'Byte for byte, always as a download.', stream: BINARY },
    problems: { 404: 'There is no such task, or no such file is attached to it.' },
  },
  async (call) => {
    const found = (await filesOf(call)).find(({ id }) => id === call.params.file);
    if (!found) throw new ProblemError('not_found', 'No such file is attached to the task.');
    await sendDownload(call, found.name, found.file);
  },
);

async function filesOf(call: Call): Promise<AttachedFile[]> {
  return listAttachedFiles(call.api.backend.store, await findTask(call));
}

export const attachmentEndpoints = [upload, list, download];
