import { pipeline } from 'node:stream/promises';
import { getRun, listRuns, measureOutput, readOutput } from '@debrief/shared/store';
import { latestWorkRun, logQuerySchema, publicRun, runSchema } from '@debrief/shared/task';
import { BINARY, sendDownload, sendFile } from '../http/download.ts';
import { endpoint } from '../http/endpoint.ts';
import { NO_SCRIPTS } from '../http/headers.ts';
import { pageSchema, wholeList } from '../http/paging.ts';
import { invalid, ProblemError } from '../http/problem.ts';
import { EXPIRED, findTask, findUnexpired } from '../tasks/find.ts';

const TEXT = 'text/plain';

const runs = endpoint(
  {
    name: 'listRuns',
    method: 'get',
    path: '/api/tasks/{id}/runs',
    summary: "List a task's runs, newest first",
    access: 'viewer',
    reply: { description: 'All of them.', schema: pageSchema(runSchema) },
  },
  async (call) => {
    const found = await listRuns(call.api.backend.store, await findTask(call));
    return wholeList(found.toReversed().map(publicRun));
  },
);

const log = endpoint(
  {
    name: 'getLog',
    method: 'get',
    path: '/api/tasks/{id}/log',
    summary: "Get a run's raw output",
    access: 'viewer',
    query: logQuerySchema,
    reply: { description: 'As far as it is stored; empty before the first run.', stream: TEXT },
    problems: EXPIRED,
  },
  async (call) => {
    const { api, res, id, query } = call;
    const { store } = api.backend;
    const task = await findUnexpired(call);
    const run = await getRun(store, task, query.run ?? latestWorkRun(task));
    if (!run && query.run !== undefined) {
      const message = `the task has had ${task.run?.number ?? 0} run(s), so there is no run ${query.run}`;
      throw invalid([{ field: 'run', message }], 'not_found');
    }
    res.set(NO_SCRIPTS).type(TEXT);
    if (!run) return;
    const chunks = run.chunks ?? (await measureOutput(store, id, run.number)).count;
    res.set({ 'next-cursor': String(chunks), 'log-format': run.format });
    const from = Number(query.cursor ?? 0);
    await pipeline(readOutput(store, id, { ...run, chunks }, query.stream, from), res);
  },
);

const diff = endpoint(
  {
    name: 'getDiff',
    method: 'get',
    path: '/api/tasks/{id}/diff',
    summary: 'Get all the work as a patch',
    access: 'viewer',
    reply: { description: 'A patch that `git apply` takes; empty with no work.', stream: TEXT },
    problems: EXPIRED,
  },
  async (call) => {
    const patch = (await findUnexpired(call)).checkpoint?.workspace?.patch;
    call.res.set(NO_SCRIPTS).type(TEXT);
    if (patch) await sendFile(call, patch);
  },
);

const bundle = endpoint(
  {
    name: 'getBundle',
    method: 'get',
    path: '/api/tasks/{id}/bundle',
    summary: "Get a git bundle of the task's branch",
    access: 'viewer',
    reply: { description: 'The commits since `git.base_sha`.', stream: BINARY },
    problems: { 404: 'There is no such task, or it has saved no work.', ...EXPIRED },
  },
  async (call) => {
    const file = (await findUnexpired(call)).checkpoint?.workspace?.bundle;
    if (!file) throw new ProblemError('not_found', 'The task has saved no work to bundle.');
    await sendDownload(call, `debrief-${call.id}.bundle`, file);
  },
);

const conversation = endpoint(
  {
    name: 'getConversation',
    method: 'get',
    path: '/api/tasks/{id}/conversation',
    summary: "Get the file in which the agent's CLI keeps the conversation",
    // Unlike the log, it is not masked, so it may hold a secret that the agent printed.
    access: 'admin',
    reply: {
      description: 'The headers `Agent-Type` and `Session-Id` say whose it is.',
      stream: BINARY,
    },
    problems: { 404: 'There is no such task, or it has saved no conversation.', ...EXPIRED },
  },
  async (call) => {
    const saved = (await findUnexpired(call)).checkpoint?.conversation;
    if (!saved?.file) throw new ProblemError('not_found', 'The task has saved no conversation.');
    call.res.set({ 'agent-type': saved.agent, 'session-id': encodeURIComponent(saved.session_id) });
    await sendDownload(call, `debrief-${call.id}.jsonl`, saved.file);
  },
);

export const artifactEndpoints = [runs, log, diff, bundle, conversation];
