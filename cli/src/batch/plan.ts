// Turns entries and flags into requests, and finds every fault that needs no server.
import { resolve } from 'node:path';
import type { CreateTask } from '@debrief/shared/client';
import { taskRequestSchema } from '@debrief/shared/project';
import {
  byteLength,
  createTaskSchema,
  forgeSchema,
  formatBytes,
  LIMITS,
} from '@debrief/shared/task';
import { isFields } from '@debrief/transcript';
import { z } from 'zod';
import { type TaskFlags, taskFields } from '../flags/task.ts';
import { definedFields } from '../flags/values.ts';
import { asMeant, sayMissing } from './as-meant.ts';

/** A task's own fields, loosened where `run` fills in or looks up the rest. */
const loosened = {
  key: z.string().min(1).optional(),
  repo: z
    .strictObject(
      {
        url: z.string(),
        ref: z.string(),
        branch: z.string(),
        target: z.string(),
        dir: z.string(),
        push: z.boolean(),
        pull_request: z.boolean(),
        forge: forgeSchema,
      },
      'must be false, or an object with url, ref, branch, target, dir, push, pull_request or forge',
    )
    .partial()
    .optional(),
  depends_on: z.array(z.string()).optional(),
  start_from: z.string().optional(),
  without: taskRequestSchema.shape.without,
};
const entrySchema = createTaskSchema.extend(loosened);
type Entry = z.infer<typeof entrySchema>;
/** It fills in none of Debrief's defaults, which would be sent, and so beat the project's. */
const projectEntrySchema = taskRequestSchema.extend(loosened) as z.ZodType as z.ZodType<Entry>;

const NO_REPO_IN_PROJECT =
  "repo: the project's other defaults are meant for its repository. In place of --no-repo, pass --no-project, or name them all in --without";

export interface Planned {
  /** Begins each message about this entry. */
  place: string;
  key?: string;
  /** `depends_on` and `start_from` still hold keys and id prefixes. */
  request: CreateTask;
}

export interface Source {
  place: string;
  value: unknown;
  /** Where its relative paths start. */
  folder: string;
}

export interface Checkout {
  url: string;
  /** Absent before the first commit. */
  ref: string | undefined;
  branch?: string;
  /** Where the command was started, if not at the top. */
  subfolder?: string;
}

export interface Plan {
  tasks: Planned[];
  faults: string[];
}

export function plan(sources: Source[], flags: TaskFlags, checkout: Checkout | undefined): Plan {
  const tasks: Planned[] = [];
  const faults: string[] = [];
  for (const { place, value, folder } of sources) {
    const entry = withFlags(asMeant(entrySchema, value), flags, folder);
    const schema = isFields(entry) && entry.project ? projectEntrySchema : entrySchema;
    const parsed = schema.safeParse(entry, { error: sayMissing });
    if (!parsed.success) {
      faults.push(...describeIssues(parsed.error).map((fault) => place + fault));
      continue;
    }
    const { key, repo, ...fields } = parsed.data;
    const request = { ...fields, repo: repo && completeRepo(parsed.data, checkout) };
    if (request.project && !repo && !request.start_from) faults.push(place + NO_REPO_IN_PROJECT);
    faults.push(...requestFaults(request).map((fault) => place + fault));
    tasks.push({ place, key, request: request as CreateTask });
  }
  return { tasks, faults };
}

/** Flags are defaults. An entry's tags, metadata and agent add to theirs. */
function withFlags(value: unknown, flags: TaskFlags, folder: string): unknown {
  if (!isFields(value)) return value;
  const defaults = taskFields(flags);
  const { tags = [] } = value;
  return {
    ...defaults,
    ...value,
    tags: flags.tag && Array.isArray(tags) ? [...new Set([...flags.tag, ...tags])] : value.tags,
    metadata: merge(defaults.metadata, value.metadata),
    agent: merge(defaults.agent, value.agent),
    review: merge(defaults.review, value.review),
    repo: repoOf(value, flags, folder),
  };
}

function repoOf(
  { repo, start_from }: Record<string, unknown>,
  { repo: url, ref, branch, target, dir, push, pullRequest: pull_request, forge }: TaskFlags,
  folder: string,
): unknown {
  if ((repo ?? url) === false) return undefined;
  if (isFields(repo) && typeof repo.url === 'string') {
    return { push, pull_request, forge, ...repo, url: located(repo.url, folder) };
  }
  // A later step of a chain takes its repository from the first.
  if (start_from) return repo;
  return merge(
    {
      url: typeof url === 'string' ? located(url, '.') : undefined,
      ref,
      branch,
      target,
      dir,
      push,
      pull_request,
      forge,
    },
    repo,
  );
}

function merge(defaults: object | undefined, own: unknown): unknown {
  return isFields(own) ? { ...defaults, ...own } : (own ?? defaults);
}

/** A task that starts from another inherits its repository, as one in a project does. Any other defaults to the checkout. */
function completeRepo(
  { repo = {}, start_from, project }: Entry,
  checkout?: Checkout,
): Entry['repo'] {
  if (repo.url !== undefined || start_from || project || !checkout) return definedFields(repo);
  const { url, ref, branch } = checkout;
  // With another `ref`, the current branch says nothing of where the work should go.
  const target = repo.ref === undefined && repo.branch !== branch ? branch : undefined;
  return definedFields({ url, ref, target, ...definedFields(repo) });
}

function requestFaults(request: Omit<Entry, 'key'>): string[] {
  const { repo, start_from, project } = request;
  if (repo && repo.url === undefined && (start_from || !project)) {
    return start_from
      ? ['repo: comes from the task in start_from. Leave out its ref and push']
      : ['repo.url: is required with a ref or push, outside a git checkout'];
  }
  if (request.review && !repo && !start_from && !project) {
    return ['review: needs a repository. Run it in a git checkout, or give a repo'];
  }
  if (byteLength(JSON.stringify(request)) > LIMITS.body) {
    return [`is over the limit of ${formatBytes(LIMITS.body)} as JSON. Shorten it`];
  }
  if (repo?.url === undefined) return [];
  const { error } = createTaskSchema.pick({ repo: true }).safeParse({ repo });
  return error ? describeIssues(error) : [];
}

/** Git's own rule: without a colon before its first slash, a location is a path. */
export function located(url: string, folder: string): string {
  return /^-|^[^/]*:|^$/.test(url) ? url : resolve(folder, url);
}

function describeIssues({ issues }: z.ZodError): string[] {
  return issues.flatMap((issue) => {
    const field = (...rest: string[]): string => z.core.toDotPath([...issue.path, ...rest]);
    if (issue.code === 'unrecognized_keys')
      return issue.keys.map((key) => `${field(key)}: is not a known field`);
    return issue.path.length > 0
      ? `${field()}: ${issue.message}`
      : 'must be an object with instructions';
  });
}
