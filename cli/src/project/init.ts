import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { probeSandbox } from '@debrief/runner/sandbox/probe';
import { ApiError, type Client, type Project } from '@debrief/shared/client';
import { nameSchema } from '@debrief/shared/project';
import { UserError } from '@debrief/shared/util';
import { stringify } from 'yaml';
import { type ConnectedApi, connect, isOnThisMachine } from '../client/connect.ts';
import { UsageError } from '../failure.ts';
import { note, printable, printJson } from '../terminal.ts';
import { PROJECT_FILE } from './file.ts';
import { findTop, sharedUrlOf } from './repository.ts';
import { detectToolchain, listFiles } from './toolchains/detect.ts';

const HEADER = `# Tasks use the stored copy of this project. After an edit, run \`debrief project set\`.
# Under defaults goes any field of a task but its instructions.
`;

interface InitOptions {
  name?: string;
  force?: boolean;
  json?: boolean;
}

export async function init({ name: chosen, force, json }: InitOptions): Promise<void> {
  const top = await findTop();
  if (!top) throw new UserError('This folder is not in a git checkout. Run `debrief init` in one.');
  const path = join(top, PROJECT_FILE);
  const name = checkName(chosen ?? nameFrom(top));
  const api = await connect();
  if (!force && existsSync(path)) {
    throw new UserError(
      `${path} already exists. \`debrief project set\` stores it as it is, and --force writes it afresh.`,
    );
  }

  const toolchain = detectToolchain(await listFiles(top));
  const url = await sharedUrlOf(top);
  const sandboxed = await canSandbox(api);
  const project: Project = {
    name,
    defaults: {
      repo: { url },
      setup: toolchain?.setup,
      verify: toolchain?.verify,
      nudges: 1,
      review: {},
      sandbox: sandboxed ? !toolchain || { allow_hosts: toolchain.hosts } : undefined,
    },
  };
  // Stored first, since a file whose project was refused would stop every `run` in this checkout.
  const stored = await (force ? api.client.putProject(name, project) : create(api.client, project));
  const yaml = stringify(project, { lineWidth: 0 });
  await writeFile(path, HEADER + yaml);

  if (json) printJson(stored);
  else console.log(printable(yaml.trimEnd()));
  note(
    `\nWrote ${path}${toolchain ? ` for ${toolchain.language}` : ''}, and stored it as the project ${name}.`,
  );
  if (!toolchain?.verify) {
    note(
      'No tests were found, so nothing will check the work. Add `verify`, and run `debrief project set`.',
    );
  }
  if (!sandboxed) {
    note(
      'No runner can make a sandbox, so tasks run without one, and members cannot create any. `debrief doctor` on a runner says how to get one.',
    );
  }
  if (url.startsWith('/') && !isOnThisMachine(api.url)) {
    note(`Warning: the runners must be able to read ${url}. If they cannot, change repo.url.`);
  }
  note('Next: debrief run "What to do"');
}

/** "Café Shop" becomes `Cafe-Shop`. */
function nameFrom(folder: string): string {
  const plain = basename(folder).normalize('NFKD').replace(/\p{M}/gu, '');
  return (
    plain
      .replace(/[^\w.-]+/g, '-')
      .replace(/^[\W_]+|-+$/g, '')
      .slice(0, 64) || 'project'
  );
}

function checkName(name: string): string {
  const { error } = nameSchema.safeParse(name);
  if (error) throw new UsageError(`--name ${error.issues[0]?.message}.`);
  return name;
}

async function create(client: Client, project: Project): Promise<Project> {
  const { name } = project;
  return client.putProject(name, project, { ifNoneMatch: '*' }).catch((error: unknown) => {
    if (!(error instanceof ApiError && error.problem.status === 412)) throw error;
    throw new UserError(
      `A project is already called ${name}. Choose another with --name, replace it with --force, or use it: debrief project show ${name} > ${PROJECT_FILE}`,
    );
  });
}

/** The runners decide. Before any has started, this machine stands for them if the API is on it. */
async function canSandbox({ client, url }: ConnectedApi): Promise<boolean> {
  const { data: runners } = await client.listRunners();
  if (runners.length > 0 || !isOnThisMachine(url)) return runners.some(({ sandbox }) => sandbox);
  return (await probeSandbox(process.env)).ok;
}
