// Opening a task's conversation in the agent's own CLI, on the machine of a person who takes over.
import { randomUUID } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Env } from '@debrief/shared/settings';
import { UserError } from '@debrief/shared/util';
import { capture } from '../processes/host.ts';
import type { Cli, ConversationFile } from './adapter.ts';
import { resumeFlags } from './claude/adapter.ts';
import {
  dropCall,
  projectFolder,
  projectsFolder,
  readConversation,
} from './claude/conversation.ts';
import { unpackToolResults } from './claude/tool-results.ts';
import { codexHomeOf } from './codex/adapter.ts';
import { restoreRollout } from './codex/rollout.ts';

const IMPORT_MS = 120_000;

/** Puts a conversation where its CLI finds it from `cwd`, and gives the arguments that open it. */
type Install = (file: ConversationFile, where: { cwd: string; env: Env }) => Promise<string[]>;

export const INSTALL_CONVERSATION: Record<Cli, Install> = {
  async claude(stored, { cwd, env }) {
    // Under the task's own id, a runner on this machine would remove it with its own copy.
    const sessionId = randomUUID();
    const folder = projectFolder(env, cwd);
    const file = { sessionId, path: join(folder, `${sessionId}.jsonl`) };
    const text = await readFile(stored.path, 'utf8');
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeFile(file.path, text.replaceAll(stored.sessionId, sessionId), { mode: 0o600 });
    await unpackToolResults(projectsFolder(env), file);

    // Only Debrief's hook can answer a question that it parked.
    const conversation = await readConversation(file.path);
    const parked = conversation.calls.find(({ state }) => state === 'open');
    if (parked) await dropCall(file, conversation, parked);
    return resumeFlags('claude', env, file.path);
  },

  async codex(stored, { cwd, env }) {
    const { sessionId } = await restoreRollout(codexHomeOf(env), stored);
    // Codex would otherwise go on as it ran unattended: with no sandbox, and asking for nothing.
    const careful = ['--sandbox', 'workspace-write', '--ask-for-approval', 'on-request'];
    return ['resume', ...careful, '--cd', cwd, sessionId];
  },

  gemini: async ({ path }) => ['--session-file', path],

  async opencode({ sessionId, path }, { cwd, env }) {
    const signal = AbortSignal.timeout(IMPORT_MS);
    const { ok, stderr } = await capture({ argv: ['opencode', 'import', path], cwd, env, signal });
    if (!ok) throw new UserError(`OpenCode cannot import the conversation: ${stderr}`);
    return [`--session=${sessionId}`];
  },
};
