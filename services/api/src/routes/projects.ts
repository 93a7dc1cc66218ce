import { DEFAULT_AGENT } from '@debrief/shared/fleet';
import {
  inScope,
  nameSchema,
  type Project,
  projectSchema,
  publicProject,
  putProjectSchema,
} from '@debrief/shared/project';
import {
  deleteProject,
  getVersionedProject,
  listProjects,
  putProject,
  type VersionedProject,
} from '@debrief/shared/store';
import { z } from 'zod';
import type { Api } from '../api.ts';
import { audit } from '../http/audit.ts';
import { type Call, endpoint } from '../http/endpoint.ts';
import { pageSchema, wholeList } from '../http/paging.ts';
import { invalid, ProblemError } from '../http/problem.ts';
import { withCredentialsOf } from '../projects/credentials.ts';
import { checkPreconditions, etagOf, preconditionHeaders } from '../projects/preconditions.ts';
import { checkSchedules } from '../schedules/check.ts';
import { trackSchedules } from '../schedules/ticks.ts';
import { checkResultSchema } from '../tasks/create.ts';

const path = '/api/projects/{name}';
const params = z.object({ name: nameSchema });
const problems = { 404: 'There is no such project.' };

const put = endpoint(
  {
    name: 'putProject',
    method: 'put',
    path,
    summary: 'Create a project, or replace it whole',
    access: 'admin',
    params,
    query: z.strictObject({
      credentials: z
        .literal('keep')
        .optional()
        .describe('A `repo.url` that is sent as a reply showed it keeps its stored credentials.'),
    }),
    headers: preconditionHeaders,
    body: putProjectSchema,
    reply: {
      description: 'The project, with its new `ETag`. Existing tasks keep their fields.',
      schema: projectSchema,
    },
    problems: { 412: '`If-Match` or `If-None-Match` does not hold. Nothing was stored.' },
  },
  async (call) => {
    const {
      api,
      params: { name },
      query,
      headers,
      body,
    } = call;
    if (body.name && body.name !== name) {
      throw invalid([
        { field: 'name', message: `must be ${name}, as in the path, or be left out` },
      ]);
    }
    const sent = { name, ...body };
    await checkDefaults(api, sent);

    const { store } = api.backend;
    // It goes round again when another save came between the read and the write.
    for (;;) {
      const stored = await getVersionedProject(store, name);
      checkPreconditions(headers, name, stored?.version);
      const project = stored && query.credentials ? withCredentialsOf(stored.project, sent) : sent;
      await checkSchedules(api, project);
      const version = await putProject(store, project, stored?.version);
      if (!version) continue;
      await projectChanged(api);
      audit(call, 'project stored', { project: name });
      return replyWith(call, { project, version });
    }
  },
);

const get = endpoint(
  {
    name: 'getProject',
    method: 'get',
    path,
    summary: 'Get a project',
    access: 'viewer',
    params,
    reply: {
      description: "Without its repository's credentials, and with an `ETag`.",
      schema: projectSchema,
    },
    problems,
  },
  async (call) => replyWith(call, await findProject(call, call.params.name)),
);

const list = endpoint(
  {
    name: 'listProjects',
    method: 'get',
    path: '/api/projects',
    summary: "List the token's projects",
    access: 'viewer',
    reply: { description: 'All of them, by name.', schema: pageSchema(projectSchema) },
  },
  async ({ api, caller }) =>
    wholeList((await listProjects(api.backend.store, caller.scope)).map(publicProject)),
);

const remove = endpoint(
  {
    name: 'deleteProject',
    method: 'delete',
    path,
    summary: 'Delete a project',
    access: 'admin',
    params,
    reply: { status: 204, description: 'It takes no new tasks. Those that it has are kept.' },
    problems,
  },
  async (call) => {
    const { name } = call.params;
    await findProject(call, name);
    await deleteProject(call.api.backend.store, name);
    await projectChanged(call.api);
    audit(call, 'project deleted', { project: name });
  },
);

async function checkDefaults({ agents }: Api, { defaults = {} }: Project): Promise<void> {
  const agent = { type: DEFAULT_AGENT, ...defaults.agent };
  await agents.check(agent, 'defaults.');
  await agents.checkReviewer(agent, defaults.review, 'defaults.');
  await checkResultSchema(defaults.result_schema, 'defaults.');
}

/** Its schedules count from this moment, and its limits apply to the tasks that already wait. */
async function projectChanged({ backend, scheduler }: Api): Promise<void> {
  await trackSchedules(backend.store);
  scheduler.fleetChanged();
  backend.wake('fleet', {});
}

async function findProject({ api, caller }: Call, name: string): Promise<VersionedProject> {
  const found = inScope(caller.scope, name) && (await getVersionedProject(api.backend.store, name));
  if (!found) throw new ProblemError('not_found', `There is no project ${name}.`);
  return found;
}

function replyWith({ res }: Call, { project, version }: VersionedProject): Project {
  res.set('etag', etagOf(version));
  return publicProject(project);
}

export const projectEndpoints = [put, get, list, remove];
