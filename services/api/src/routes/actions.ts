// Each action turns a request into one event of the lifecycle, and replies with the task.
import { advance } from '@debrief/shared/service';
import { getProject } from '@debrief/shared/store';
import {
  answerSchema,
  cancelSchema,
  changesSchema,
  mergeRequestSchema,
  messageSchema,
  overrideAgent,
  type Overrides,
  pinRequestSchema,
  publicTask,
  retrySchema,
  type TaskEvent,
  type TaskRecord,
  taskSchema,
} from '@debrief/shared/task';
import { AGENT_CHOICE, keepingBudget } from '../auth/members.ts';
import { type Endpoint, endpoint, type Operation } from '../http/endpoint.ts';
import { type IdempotencyHeaders, idempotencyHeaders, idempotencyOf } from '../http/idempotency.ts';
import { noSuchTask, ProblemError } from '../http/problem.ts';
import { checkAttachments } from '../tasks/attachments.ts';
import { findTask } from '../tasks/find.ts';

interface Action<Body> extends Omit<Operation<unknown, IdempotencyHeaders, Body>, 'reply'> {
  status?: number;
  event: (request: { body: Body; by: string; task: TaskRecord; key?: string }) => TaskEvent;
}

function action<Body>({ status, event: toEvent, ...operation }: Action<Body>): Endpoint {
  const reply = { status, description: 'The task, as the action left it.', schema: taskSchema };
  return endpoint({ ...operation, reply }, async (call) => {
    const { api, caller, id, body } = call;
    const seen = await findTask(call);
    const by_member = caller.role !== 'admin';
    const key = operation.headers && call.headers['idempotency-key'];
    const event = { ...toEvent({ body, by: caller.name, task: seen, key }), by_member };
    const overrides = overridesIn(event);
    if (overrides.agent && by_member) {
      const project = await getProject(api.backend.store, seen.project ?? '');
      overrides.agent = keepingBudget(
        seen.agent,
        overrides.agent,
        await api.agents.list(),
        project,
      );
    }
    if (overrides.agent) await api.agents.check(overrideAgent(seen.agent, overrides.agent));
    if (event.type === 'followed_up') {
      await checkAttachments(api.backend.store, caller, event.message.attachments);
    }

    const advanced = await advance(api.backend, seen, event);
    if (!advanced) throw noSuchTask(id);
    const { task, refusal } = advanced;
    if (refusal && refusal.refused !== 'unchanged') {
      throw new ProblemError(refusal.refused, refusal.detail);
    }
    if (refusal && key) call.res.set('idempotent-replayed', 'true');
    return publicTask(await api.scheduler.place(task), api.publicUrl);
  });
}

function overridesIn(event: TaskEvent): Overrides {
  if (event.type === 'followed_up') return event.message;
  return event.type === 'retried' ? event.overrides : {};
}

export const actionEndpoints = [
  action({
    name: 'answer',
    method: 'post',
    path: '/api/tasks/{id}/answer',
    summary: 'Answer the open question',
    access: 'member',
    memberFields: ['answer', 'answers', 'question_id', 'on_behalf_of'],
    body: answerSchema,
    problems: { 409: 'That question is not open.' },
    // An answer that loses a race must not land on the agent's next question.
    event: ({ body, by, task }) => ({
      type: 'answered',
      answer: { question_id: task.question?.id, ...body },
      by,
    }),
  }),
  action({
    name: 'sendMessage',
    method: 'post',
    path: '/api/tasks/{id}/messages',
    summary: 'Send a follow-up in the same conversation',
    access: 'member',
    memberFields: ['content', 'interrupt', 'attachments', 'on_behalf_of', ...AGENT_CHOICE],
    headers: idempotencyHeaders,
    body: messageSchema,
    problems: {
      409: 'The task awaits an answer, or is running and `interrupt` is not set.',
      422: 'The idempotency key was used with another body.',
    },
    event: ({ body, by, key }) => ({
      type: 'followed_up',
      message: body,
      by,
      idempotency: idempotencyOf(by, key, body),
    }),
  }),
  action({
    name: 'cancel',
    method: 'post',
    path: '/api/tasks/{id}/cancel',
    summary: 'Cancel a task, or call off its merge',
    access: 'member',
    memberFields: ['reason'],
    body: cancelSchema,
    problems: { 409: 'The task has already completed or failed, and is not being merged.' },
    event: ({ body, by }) => ({ type: 'cancelled', by, reason: body.reason }),
  }),
  action({
    name: 'retry',
    method: 'post',
    path: '/api/tasks/{id}/retry',
    summary: 'Run a failed or cancelled task again',
    access: 'member',
    memberFields: AGENT_CHOICE,
    body: retrySchema,
    problems: { 409: 'The task is neither failed nor cancelled, and has no step to run again.' },
    event: ({ body, by }) => ({ type: 'retried', overrides: body, by }),
  }),
  action({
    name: 'summarize',
    method: 'post',
    path: '/api/tasks/{id}/summarize',
    summary: 'Ask for the summary and the brief to be written again',
    access: 'admin',
    status: 202,
    problems: { 409: 'The task has no ended run to read.' },
    event: () => ({ type: 'resummarized' }),
  }),
  action({
    name: 'pin',
    method: 'put',
    path: '/api/tasks/{id}/pin',
    summary: "Override the status until the task's next run",
    access: 'admin',
    body: pinRequestSchema,
    problems: { 409: 'The task is working.' },
    event: ({ body, by }) => ({ type: 'pinned', pin: { ...body, by }, by }),
  }),
  action({
    name: 'unpin',
    method: 'delete',
    path: '/api/tasks/{id}/pin',
    summary: 'Remove the pin',
    access: 'admin',
    event: ({ by }) => ({ type: 'pinned', by }),
  }),
  action({
    name: 'merge',
    method: 'post',
    path: '/api/tasks/{id}/merge',
    summary: 'Check the work together with its target, and merge it',
    access: 'admin',
    status: 202,
    body: mergeRequestSchema,
    problems: { 409: 'The task is not done, has no work, or has another head than `head_sha`.' },
    event: ({ body, by }) => ({ type: 'merge_asked', request: body, by }),
  }),
  action({
    name: 'close',
    method: 'post',
    path: '/api/tasks/{id}/close',
    summary: 'Give up unmerged work, and close its pull request',
    access: 'admin',
    problems: { 409: 'The task is working, is merged, or has no work.' },
    event: ({ by }) => ({ type: 'closed', by }),
  }),
  action({
    name: 'changeTask',
    method: 'patch',
    path: '/api/tasks/{id}',
    summary: "Change a task's name, tags, metadata or priority",
    access: 'admin',
    body: changesSchema,
    event: ({ body, by }) => ({ type: 'changed', changes: body, by }),
  }),
];
