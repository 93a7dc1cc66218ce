import { DEFAULT_AGENT } from '@debrief/shared/fleet';
import {
  inScope,
  nameSchema,
  type Project,
  projectSchema,
  publicProject,
  putProjectSchema,
  withCredentialsOf,
} from '@debrief/shared/project';
import { deleteProject, getProject, listProjects, putProject } from '@debrief/shared/store';
import { z } from 'zod';
import type { Api } from '../api.ts';
import { audit } from '../http/audit.ts';
import { type Call, endpoint } from '../http/endpoint.ts';
import { pageSchema, wholeList } from '../http/paging.ts';
import { invalid, ProblemError } from '../http/problem.ts';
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
    body: putProjectSchema,
    reply: { description: 'The project. Existing tasks keep their fields.', schema: projectSchema },
  },
  async ({ api, caller, params: { name }, query, body }) => {
    if (body.name && body.name !== name) {
      throw invalid([
        { field: 'name', message: `must be ${name}, as in the path, or be left out` },
      ]);
    }
    const agent = body.defaults?.agent;
    if (agent) await api.agents.check({ type: DEFAULT_AGENT, ...agent }, 'defaults.');
    await api.agents.checkReviewer(
      { type: DEFAULT_AGENT, ...agent },
      body.defaults?.review,
      'defaults.',
    );
    await checkResultSchema(body.defaults?.result_schema, 'defaults.');

    const stored = query.credentials && (await getProject(api.backend.store, name));
    const project = withCredentialsOf(stored, { name, ...body });
    await checkSchedules(api, project);
    await putProject(api.backend.store, project);
    await projectChanged(api);
    audit({ api, caller }, 'project stored', { project: name });
    return publicProject(project);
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
    reply: { description: "Without its repository's credentials.", schema: projectSchema },
    problems,
  },
  async (call) => publicProject(await findProject(call, call.params.name)),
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
    const { name } = await findProject(call, call.params.name);
    await deleteProject(call.api.backend.store, name);
    await projectChanged(call.api);
    audit(call, 'project deleted', { project: name });
  },
);

/** Its schedules count from this moment, and its limits apply to the tasks that already wait. */
async function projectChanged({ backend, scheduler }: Api): Promise<void> {
  await trackSchedules(backend.store);
  scheduler.fleetChanged();
  backend.wake('fleet', {});
}

async function findProject({ api, caller }: Call, name: string): Promise<Project> {
  const project = inScope(caller.scope, name) && (await getProject(api.backend.store, name));
  if (!project) throw new ProblemError('not_found', `There is no project ${name}.`);
  return project;
}

export const projectEndpoints = [put, get, list, remove];
