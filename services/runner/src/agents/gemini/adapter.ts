import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { promptOf, standingPassages } from '../prompt/compose.ts';
import { taskPassages } from '../prompt/passages.ts';
import type { Launch, Turn } from '../adapter.ts';
import { askServer, howToAskByTool, toAsked } from '../questions.ts';
import { ASK_TOOL, createHome } from './home.ts';
import { findSession, readPassageIds, restoreSession } from './session.ts';

const HEADLESS = ['--output-format', 'stream-json', '--approval-mode', 'yolo', '--skip-trust'];

const EXIT_NO_LOGIN = 41;
const REFUSALS = [401, 402, 403, 408, 413, 429, 500, 502, 503, 504];

export async function prepareGemini(program: string, turn: Turn): Promise<Launch> {
  const { workspace, options } = turn;
  const { attachments } = turn.assignment;
  const server = askServer(turn.scratch);
  const rules = standingPassages(turn, howToAskByTool(ASK_TOOL)).map(({ text }) => text);
  const home = await createHome(turn, server, rules);
  const passageIds = turn.resume && (await readPassageIds(turn.resume.path));
  // Gemini refuses to resume a conversation whose only prompt it has taken back.
  const resume = passageIds?.size ? turn.resume : undefined;
  if (resume) await restoreSession(home, workspace, resume);
  const prompt = promptOf(turn, taskPassages(turn.assignment), resume && passageIds);
  return {
    argv: [
      program,
      ...HEADLESS,
      ...(options.model ? ['--model', options.model] : []),
      // Its file tools refuse any other path outside the workspace.
      ...(attachments ? ['--include-directories', attachments.folder] : []),
      ...(resume ? ['--resume', resume.sessionId] : []),
    ],
    stdin: escapeFileMentions(prompt, workspace),
    env: {
      GEMINI_CLI_HOME: home,
      // `--skip-trust` trusts the workspace only once the settings are read. Trusted before that,
      // as any folder under a trusted one is, its hooks and MCP servers run.
      GEMINI_CLI_TRUST_WORKSPACE: String(turn.trustRepoConfig === true),
      // With no login, Gemini would ask whether to open a browser, and take the prompt as the answer.
      NO_BROWSER: 'true',
    },
    findConversation: async (id) => (id ? findSession(home, workspace, id) : undefined),
    findQuestion: async () => toAsked(await server.questions()),
    statusOf,
  };
}

/** Gemini exits with the status of the request that failed, of which only the low byte survives. */
function statusOf(exitCode: number): number | undefined {
  return exitCode === EXIT_NO_LOGIN ? 401 : REFUSALS.find((status) => status % 256 === exitCode);
}

/** When one "@name" names a file, Gemini pastes the file in and rewrites every other "@" too. */
function escapeFileMentions(prompt: string, workspace: string): string {
  return prompt.replace(/(?<!\\)@(?="?([^\s,;:!?()[\]{}"'`]{1,255}))/g, (at, name: string) =>
    existsSync(resolve(workspace, name.replace(/\.$/, ''))) ? `\\${at}` : at,
  );
}
