import { randomUUID } from 'node:crypto';
import type { Scope } from '../project/access.ts';
import type { Project } from '../project/schema.ts';
import type { Store } from './connect.ts';
import { checkDocument, isDuplicateKey } from './models.ts';
import type { ProjectRecord } from './schemas/access.ts';

/** Stands for the version of a project that was stored without one. */
const UNVERSIONED = 'unversioned';
const WITHOUT_ID = { projection: { _id: 0 } };

export interface VersionedProject {
  project: Project;
  version: string;
}

export async function getProject(store: Store, name: string): Promise<Project | undefined> {
  return (await getVersionedProject(store, name))?.project;
}

export async function getVersionedProject(
  store: Store,
  name: string,
): Promise<VersionedProject | undefined> {
  const found = await store.persist(() => store.projects.findOne({ _id: name }, WITHOUT_ID));
  return found ? fromRecord(found) : undefined;
}

export async function listProjects(store: Store, scope: Scope): Promise<Project[]> {
  const filter = scope === 'all' ? {} : { _id: { $in: scope } };
  const found = await store.persist(() =>
    store.projects.find(filter, WITHOUT_ID).sort({ _id: 1 }).toArray(),
  );
  return found.map((record) => fromRecord(record).project);
}

/**
 * Replaces the version that was `read`, or with none creates the project. Returns the new version,
 * or nothing if another write came first.
 */
export async function putProject(
  store: Store,
  project: Project,
  read: string | undefined,
): Promise<string | undefined> {
  const [_id, version] = [project.name, randomUUID()];
  const record = { ...project, version };
  await checkDocument('projects', record);
  const unchanged = { _id, version: read === UNVERSIONED ? { $exists: false } : read };
  async function write(): Promise<boolean> {
    try {
      if (read) return (await store.projects.replaceOne(unchanged, record)).matchedCount > 0;
      await store.projects.insertOne({ _id, ...record });
      return true;
    } catch (error) {
      if (!isDuplicateKey(error)) throw error;
      return false;
    }
  }
  // An attempt whose reply was lost may have landed.
  const isStored = await store.persist(
    async () => (await write()) || (await store.projects.countDocuments({ _id, version })) > 0,
  );
  return isStored ? version : undefined;
}

export async function deleteProject(store: Store, name: string): Promise<void> {
  await store.persist(() => store.projects.deleteOne({ _id: name }));
}

/** The driver reads a `result_schema` that has both `$ref` and `$id` as a class of its own. */
function fromRecord({ version = UNVERSIONED, ...project }: ProjectRecord): VersionedProject {
  return { project: JSON.parse(JSON.stringify(project)) as Project, version };
}
