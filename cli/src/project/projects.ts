// `debrief project`.
import { join, relative } from 'node:path';
import { ApiError, type Project } from '@debrief/shared/client';
import { stringify } from 'yaml';
import { connect } from '../client/connect.ts';
import { type Column, printRows } from '../client/table.ts';
import { note, printable, printJson } from '../terminal.ts';
import { PROJECT_FILE, readProjectFile } from './file.ts';
import { findTop } from './repository.ts';

interface Options {
  json?: boolean;
}

const COLUMNS: Column<Project>[] = [
  { heading: 'NAME', cell: ({ name }) => name },
  { heading: 'SANDBOX', cell: ({ defaults }) => (defaults?.sandbox ? 'yes' : 'no') },
  { heading: 'SECRETS', cell: ({ secrets }) => secrets?.join(',') },
  { heading: 'REPOSITORY', cell: ({ defaults }) => defaults?.repo?.url },
];

export async function set(path: string | undefined, { json }: Options): Promise<void> {
  const file = await readProjectFile(path ?? (await ownFile()));
  const project = file.project();
  const { client } = await connect();
  // A file that is committed holds no credentials, and storing it must not drop them.
  const keeping = { credentials: 'keep' } as const;
  const stored = await client.putProject(project.name, project, keeping).catch((error: unknown) => {
    // Only the server knows, for example, which agents there are.
    const faults = error instanceof ApiError ? error.problem.errors : undefined;
    if (!faults) throw error;
    throw file.refuse(faults.map(({ field, message }) => ({ path: field.split('.'), message })));
  });
  if (json) printJson(stored);
  else note(`Stored the project ${stored.name}. Its existing tasks do not change.`);
}

export async function list({ json }: Options): Promise<void> {
  const { data } = await (await connect()).client.listProjects();
  if (json) printJson(data);
  else if (data.length === 0) note('No projects. `debrief init` makes one from a checkout.');
  else printRows(COLUMNS, data);
}

export async function show(name: string | undefined, { json }: Options): Promise<void> {
  const wanted = name ?? (await readProjectFile(await ownFile())).name();
  const project = await (await connect()).client.getProject(wanted);
  if (json) printJson(project);
  else console.log(printable(stringify(project, { lineWidth: 0 }).trimEnd()));
}

export async function remove(name: string, { json }: Options): Promise<void> {
  await (await connect()).client.deleteProject(name);
  if (json) printJson({ name, deleted: true });
  else note(`Deleted the project ${name}. Its tasks are kept.`);
}

async function ownFile(): Promise<string> {
  return relative('.', join((await findTop()) ?? '.', PROJECT_FILE));
}
