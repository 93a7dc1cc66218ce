import { DEFAULT_AGENT } from '../fleet/agents.ts';
import { withPush } from './forge.ts';
import { setReason } from './lifecycle/queueing.ts';
import { firstLine } from './limits.ts';
import { deliveryOffset } from './needs.ts';
import { DEFAULT_REVIEW_ROUNDS } from './proof-requests.ts';
import { SCHEMA_VERSION, type TaskRecord } from './record.ts';
import { withoutCredentials } from './repo.ts';
import type { AgentOverride, ParsedCreateTask } from './requests.ts';
import type { Agent, Repo } from './schema.ts';
import { explainSchedule } from './standstill.ts';

export interface Origin {
  by: string;
  now: Date;
  idempotency?: TaskRecord['idempotency'];
  /** The task named by `start_from`, whose repository is inherited. */
  parent?: Pick<TaskRecord, 'repo' | 'fetch_url' | 'sandbox'>;
  /** The names that its project lists. */
  secrets?: string[];
}

/** A task with dependencies starts `pending`; `reviewDependencies` says when it may go on. */
export function newTask(
  { not_before, ...request }: ParsedCreateTask,
  { by, now, idempotency, parent, secrets = [] }: Origin,
): TaskRecord {
  const id = randomTaskId();
  const time = now.toISOString();
  const agent = overrideAgent({ type: DEFAULT_AGENT }, request.agent);
  const dependencies = unique([...(request.depends_on ?? []), request.start_from]);
  const repo = parent?.repo ? inheritRepo(parent.repo, request.repo) : request.repo;
  // What a sandboxed task wrote is not run on the host unless the request says so.
  const sandbox = request.sandbox ?? parent?.sandbox;
  const start = not_before === undefined ? undefined : new Date(not_before);
  const awaits_time = start && start > now ? start : undefined;
  return {
    ...request,
    id,
    rev: 1,
    name: request.name ?? firstLine(request.instructions),
    tags: unique(request.tags ?? []),
    metadata: Object.keys(request.metadata ?? {}).length > 0 ? request.metadata : undefined,
    ...(request.attachments && { attachments: unique(request.attachments) }),
    agent,
    result_schema: request.result_schema && JSON.stringify(request.result_schema),
    protect: unique(request.protect ?? []),
    review: request.review && { rounds: DEFAULT_REVIEW_ROUNDS, ...request.review },
    repo: repo && { ...withPush(repo), url: withoutCredentials(repo.url) },
    fetch_url: request.repo?.url ?? parent?.fetch_url,
    depends_on: dependencies,
    needs: unique(request.needs ?? []),
    secrets: unique(secrets),
    sandbox,
    state: dependencies ? 'pending' : 'queued',
    scheduled_for: start?.toISOString(),
    awaits_time,
    ...setReason(dependencies ? { reason: 'dependency' } : explainSchedule({ awaits_time })),
    status: 'working',
    created_at: time,
    created_by: by,
    updated_at: time,
    schema_version: SCHEMA_VERSION,
    position: `${time}/${id}`,
    idempotency,
    assigned: { type: agent.type, model: agent.model },
    delivery:
      (dependencies ? 0 : 1) + deliveryOffset({ ...request, secrets, sandbox, awaits_time }),
    faults: 0,
    verify_retries_used: 0,
    runs_read: 0,
  };
}

/** A child works where its parent did, and for the same target, but on a branch of its own. */
function inheritRepo(parent: Repo, own: Repo | undefined): Repo {
  const { branch: _, ...inherited } = parent;
  const { target, dir } = parent;
  return own ? { ...(target && { target }), ...(dir && { dir }), ...own } : inherited;
}

/** Options are kept, unless the type changes: one agent's model and tools mean nothing to another. */
export function overrideAgent(current: Agent, override: AgentOverride = {}): Agent {
  const type = override.type ?? current.type;
  const { allowed_tools, fallback, ...rest } = {
    ...(type === current.type && current),
    ...override,
  };
  return {
    ...rest,
    type,
    ...(allowed_tools && { allowed_tools }),
    ...(fallback?.length && { fallback }),
  };
}

/** Random from its first digit, so that a short prefix names a task. */
function randomTaskId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

function unique(values: (string | undefined)[]): string[] | undefined {
  const given = values.filter((value) => value !== undefined);
  return given.length > 0 ? [...new Set(given)] : undefined;
}
