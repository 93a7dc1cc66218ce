// `debrief token`.
import type { Role, Token } from '@debrief/shared/client';
import { connect } from '../client/connect.ts';
import { type Column, printRows } from '../client/table.ts';
import { UsageError } from '../failure.ts';
import { note, printJson } from '../terminal.ts';

interface Options {
  json?: boolean;
}

const COLUMNS: Column<Token>[] = [
  { heading: 'NAME', cell: ({ name }) => name },
  { heading: 'ROLE', cell: ({ role }) => role },
  { heading: 'CREATED', cell: ({ created_at }) => created_at },
  { heading: 'BY', cell: ({ created_by }) => created_by },
  { heading: 'PROJECTS', cell: ({ projects }) => projects?.join(',') ?? '*' },
];

export async function create(
  name: string,
  { role, project: projects = [], json }: Options & { role: Role; project?: string[] },
): Promise<void> {
  if (role !== 'admin' && projects.length === 0) {
    throw new UsageError(`A ${role} sees only its projects. Name one with --project.`);
  }
  if (role === 'admin' && projects.length > 0) {
    throw new UsageError(
      'An admin cannot be limited to projects. Leave out --project, or choose --role member.',
    );
  }
  const { client } = await connect();
  const { data: stored } = await client.listProjects();
  const token = await client.createToken({ name, role, projects });
  if (json) printJson(token);
  else console.log(token.secret);

  note(`This secret is not shown again. ${name} sets it as DEBRIEF_TOKEN, or signs in with it.`);
  for (const each of projects) {
    const project = stored.find((candidate) => candidate.name === each);
    if (!project) note(`Warning: there is no project ${each} yet.`);
    else if (role === 'member' && !project.defaults?.sandbox) {
      note(
        `Warning: ${each} has no sandbox in its defaults, so a member cannot create tasks there.`,
      );
    }
  }
}

export async function list({ json }: Options): Promise<void> {
  const { data } = await (await connect()).client.listTokens();
  if (json) printJson(data);
  else if (data.length === 0) note('No stored tokens. Those in DEBRIEF_TOKEN are not listed.');
  else printRows(COLUMNS, data);
}

export async function remove(name: string, { json }: Options): Promise<void> {
  await (await connect()).client.deleteToken(name);
  if (json) printJson({ name, deleted: true });
  else note(`Deleted the token ${name}, and ended its sessions.`);
}
