import {
  hasLimits,
  inScope,
  type Project,
  type Scope,
  type TaskRequest,
} from '@debrief/shared/project';
import { findSchemaFault } from '@debrief/shared/result';
import { submit } from '@debrief/shared/service';
import {
  deleteTask,
  findBeingDeleted,
  findByIdempotencyKey,
  findVisibleIds,
  getTask,
  type Store,
} from '@debrief/shared/store';
import {
  explainExpiry,
  newTask,
  type ParsedCreateTask,
  type TaskRecord,
  withoutCredentials,
} from '@debrief/shared/task';
import type { Api } from '../api.ts';
import type { Caller } from '../auth/caller.ts';
import { requireSandbox } from '../auth/members.ts';
import { type FieldError, invalid } from '../http/problem.ts';
import { FAULTS_SHOWN } from '../http/validate.ts';
import { checkAttachments } from './attachments.ts';
import { idempotencyOf } from '../http/idempotency.ts';
import { completeRequest, findNamedProject, requireOwnProject } from './complete.ts';

/** What release 0.1 filled in before it took a request's digest. Later defaults must not join them. */
const DIGESTED_DEFAULTS = {
  verify_retries: 0,
  priority: 'normal',
  timeout_seconds: 3600,
  max_attempts: 3,
};

export interface Created {
  task: TaskRecord;
  /** The idempotency key had been used before, and this is the task of that time. */
  replayed: boolean;
}

export async function createTask(
  api: Api,
  sent: TaskRequest,
  { caller, key }: { caller: Caller; key?: string },
): Promise<Created> {
  const { backend, scheduler } = api;
  const { store } = backend;
  const by = caller.name;
  requireOwnProject(caller, sent.project);
  // Of what was sent, so that a repeat still matches after its project has been edited.
  const digested = sent.project ? sent : { ...DIGESTED_DEFAULTS, ...sent };
  const idempotency = idempotencyOf(by, key, digested);
  // Before the checks: a repeat gets its task even if its project or a dependency has since been deleted.
  const earlier = idempotency && (await findByIdempotencyKey(store, idempotency.key));
  if (earlier) return replay(earlier, idempotency);

  const project = await findNamedProject(store, sent.project);
  const task = await prepareTask(api, sent, { caller, project, idempotency });
  const stored = await submit(backend, task, { waitsItsTurn: project && hasLimits(project) });
  if (stored.id !== task.id) return replay(stored, idempotency);
  await undoIfOrphaned(store, task);
  backend.log.info({ task: task.id, agent: task.agent.type, by }, 'created');
  return { task: await scheduler.place(task), replayed: false };
}

/** The task that a request would make, once it has passed every check. Nothing is stored. */
export async function prepareTask(
  api: Api,
  sent: TaskRequest,
  {
    caller,
    project,
    idempotency,
  }: { caller: Caller; project?: Project } & Pick<TaskRecord, 'idempotency'>,
): Promise<TaskRecord> {
  const { backend, agents } = api;
  const { store } = backend;
  const { name: by, scope } = caller;
  const isMember = caller.role !== 'admin';
  const request = await completeRequest(api, caller, sent, project);
  if (request.auto_merge && !request.verify) {
    const message =
      'needs verify, since nothing else would check the merge. Give one, or merge it yourself';
    throw invalid([{ field: 'auto_merge', message }]);
  }
  await checkDependencies(store, scope, request);
  await checkAttachments(store, caller, request.attachments, { shared: !sent.attachments });
  const parent = await findParent(store, scope, request);
  const task: TaskRecord = {
    ...newTask(request, { by, now: store.now(), idempotency, parent, secrets: project?.secrets }),
    trust_repo_config: project?.trust_repo_config || undefined,
    touched_by_member: isMember || parent?.touched_by_member,
  };
  if (isMember) requireSandbox(task);
  await agents.check(task.agent);
  await checkReview(api, task);
  await checkResultSchema(request.result_schema);
  return task;
}

/** Another API may have deleted a dependency between the check and the insert. */
async function undoIfOrphaned(store: Store, task: TaskRecord): Promise<void> {
  const gone = task.depends_on && (await findBeingDeleted(store, task.depends_on));
  // If the sweep has got to the task first, the task stays, and says that its dependency was deleted.
  if (!gone || !(await deleteTask(store, task))) return;
  throw invalid([unknownTask(gone === task.start_from ? 'start_from' : 'depends_on', gone)]);
}

function replay(task: TaskRecord, idempotency: TaskRecord['idempotency']): Created {
  if (task.idempotency?.digest === idempotency?.digest) return { task, replayed: true };
  const message = `was used for task ${task.id}, with another body. Send that body, or a new key`;
  throw invalid([{ field: 'Idempotency-Key', message }], 'idempotency_mismatch');
}

async function checkDependencies(
  store: Store,
  scope: Scope,
  { depends_on }: ParsedCreateTask,
): Promise<void> {
  if (!depends_on?.length) return;
  const known = await findVisibleIds(store, scope, depends_on);
  const faults = depends_on.flatMap((id, index) =>
    known.has(id) ? [] : [unknownTask(`depends_on.${index}`, id)],
  );
  if (faults.length > 0) throw invalid(faults.slice(0, FAULTS_SHOWN));
}

/** A `repo` beside `start_from` can change only the credentials and `push`. */
async function findParent(
  store: Store,
  scope: Scope,
  { start_from, repo, project }: ParsedCreateTask,
): Promise<TaskRecord | undefined> {
  if (!start_from) return undefined;
  const parent = await getTask(store, start_from);
  if (!parent || !inScope(scope, parent.project)) {
    throw invalid([unknownTask('start_from', start_from)]);
  }
  // Otherwise a member of two projects could run one's repository with the other's secrets.
  if (scope !== 'all' && parent.project !== project) {
    const message = `is a task of ${parent.project}. A member can go on from it only in that project`;
    throw invalid([{ field: 'start_from', message }], 'forbidden');
  }

  if (parent.expired_at) {
    throw invalid(
      [{ field: 'start_from', message: `${explainExpiry(parent)} Leave start_from out` }],
      'expired',
    );
  }

  const inherits = `start_from goes on from the workspace of task ${start_from}`;
  if (repo && withoutCredentials(repo.url) !== parent.repo?.url) {
    const message = `${inherits}, which has ${parent.repo ? 'another' : 'no'} repository. Leave repo out`;
    throw invalid([{ field: 'repo.url', message }]);
  }
  if (repo?.ref) throw invalid([{ field: 'repo.ref', message: `${inherits}. Leave ref out` }]);
  return parent;
}

async function checkReview({ agents }: Api, { review, repo, agent }: TaskRecord): Promise<void> {
  if (!review) return;
  if (!repo) {
    const message =
      'needs a repository, since a reviewer reads the work against its base commit. Give repo, or leave review out';
    throw invalid([{ field: 'review', message }]);
  }
  await agents.checkReviewer(agent, review);
}

export async function checkResultSchema(schema: object | undefined, prefix = ''): Promise<void> {
  const message = schema && (await findSchemaFault(JSON.stringify(schema)));
  if (message) throw invalid([{ field: `${prefix}result_schema`, message }]);
}

function unknownTask(field: string, id: string): FieldError {
  return { field, message: `there is no task ${id}` };
}
