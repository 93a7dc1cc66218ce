import type { Scope } from '../project/access.ts';
import type { Project } from '../project/schema.ts';
import type { Store } from './connect.ts';
import { checkDocument } from './models.ts';

const WITHOUT_ID = { projection: { _id: 0 } };

export async function getProject(store: Store, name: string): Promise<Project | undefined> {
  const found = await store.persist(() => store.projects.findOne({ _id: name }, WITHOUT_ID));
  return found ? asJson(found) : undefined;
}

export async function listProjects(store: Store, scope: Scope): Promise<Project[]> {
  const filter = scope === 'all' ? {} : { _id: { $in: scope } };
  const found = await store.persist(() =>
    store.projects.find(filter, WITHOUT_ID).sort({ _id: 1 }).toArray(),
  );
  return found.map(asJson);
}

export async function putProject(store: Store, project: Project): Promise<void> {
  await checkDocument('projects', project);
  await store.persist(() =>
    store.projects.replaceOne({ _id: project.name }, project, { upsert: true }),
  );
}

export async function deleteProject(store: Store, name: string): Promise<void> {
  await store.persist(() => store.projects.deleteOne({ _id: name }));
}

/** The driver reads a `result_schema` that has both `$ref` and `$id` as a class of its own. */
function asJson(project: Project): Project {
  return JSON.parse(JSON.stringify(project)) as Project;
}
