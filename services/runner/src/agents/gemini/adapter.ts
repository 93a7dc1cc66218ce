import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { BUILT_IN_AGENTS } from '@debrief/shared/task/agents';
import { z } from 'zod';
import { promptFor } from '../../prompt/compose.ts';
import { marksIn } from '../../prompt/passages.ts';
import type { AgentAdapter, ConversationFile, Launch, Turn } from '../adapter.ts';
import { ENV_PREFIXES } from '../env-prefixes.ts';
import { namesIn, readRecords } from '../files.ts';
import { askServer, howToAskByTool, toAsked } from '../questions.ts';
import { ASK_TOOL, createHome } from './home.ts';

const HEADLESS = ['--output-format', 'stream-json', '--approval-mode', 'yolo', '--skip-trust'];

const promptSchema = z.object({
  type: z.literal('user'),
  content: z.array(z.object({ text: z.string().default('') })),
});

export function geminiAdapter(program: string): AgentAdapter {
  return {
    type: 'gemini',
    format: 'gemini',
    options: BUILT_IN_AGENTS.gemini,
    envPrefixes: ENV_PREFIXES.gemini,
    prepare: (turn) => prepare(program, turn),
  };
}

async function prepare(program: string, turn: Turn): Promise<Launch> {
  const { resume, options } = turn;
  const server = askServer(turn.scratch);
  const home = await createHome(turn, server);
  const marks = resume && (await readMarks(resume.path));
  return {
    argv: [
      program,
      ...HEADLESS,
      ...(options.model ? ['--model', options.model] : []),
      ...(resume ? ['--session-file', resume.path] : []),
    ],
    stdin: escapeFileMentions(promptFor(turn, howToAskByTool(ASK_TOOL), marks), turn.workspace),
    // `--skip-trust` trusts the workspace only once the settings are read. Trusted before that, as
    // any folder under a trusted one is, its hooks and MCP servers would run.
    env: { GEMINI_CLI_HOME: home, GEMINI_CLI_TRUST_WORKSPACE: 'false' },
    findConversation: async (id) => (id ? findSession(home, id) : undefined),
    findQuestion: async () => toAsked(await server.questions()),
  };
}

/** When one "@name" names a file, Gemini pastes the file in and rewrites every other "@" too. */
function escapeFileMentions(prompt: string, workspace: string): string {
  return prompt.replace(/(?<!\\)@(?="?([^\s,;:!?()[\]{}"'`]{1,255}))/g, (at, name: string) =>
    existsSync(resolve(workspace, name.replace(/\.$/, ''))) ? `\\${at}` : at,
  );
}

async function readMarks(path: string): Promise<Set<string>> {
  const prompts = await readRecords(path, promptSchema);
  return marksIn(prompts.flatMap(({ content }) => content.map(({ text }) => text)));
}

async function findSession(home: string, sessionId: string): Promise<ConversationFile | undefined> {
  const projects = join(home, '.gemini', 'tmp');
  for (const project of await namesIn(projects)) {
    const chats = join(projects, project, 'chats');
    const ending = `-${sessionId.slice(0, 8)}.jsonl`;
    const name = (await namesIn(chats)).find((file) => file.endsWith(ending));
    if (name) return { sessionId, path: join(chats, name) };
  }
  return undefined;
}
