// Claude Code's session file: where it is, and what it has been told.
import { randomUUID } from 'node:crypto';
import { appendFile, rename, rm, rmdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Env } from '@debrief/shared/settings';
import { z } from 'zod';
import { passageIdsIn } from '../prompt/passages.ts';
import type { ConversationFile, Turn } from '../adapter.ts';
import { homeOf, ifPresent, namesIn, readRecords } from '../files.ts';
import { sessionFolders, unpackToolResults } from './tool-results.ts';

const deferralSchema = z.object({
  type: z.literal('hook_deferred_tool'),
  toolUseID: z.string(),
  toolInput: z.object({ questions: z.array(z.object({ question: z.string() })) }),
});

const blockSchema = z.object({
  text: z.string().optional(),
  tool_use_id: z.string().optional(),
  is_error: z.boolean().optional(),
});

const entrySchema = z.object({
  type: z.string(),
  uuid: z.string(),
  message: z
    .object({
      content: z.union([
        z.string().transform((text): z.infer<typeof blockSchema>[] => [{ text }]),
        z.array(blockSchema),
      ]),
    })
    .optional(),
  attachment: z
    .union([
      deferralSchema,
      z.object({ type: z.literal('prompt_snapshot'), systemPrompt: z.array(z.string()) }),
    ])
    .optional()
    .catch(undefined),
});

/** A call of `AskUserQuestion` that the hook parked. */
export interface DeferredCall {
  id: string;
  questions: string[];
  state: 'open' | 'answered' | 'dropped';
}

export interface Conversation {
  /** The passages that it has been sent as text. */
  passageIds: Set<string>;
  calls: DeferredCall[];
  lastEntry?: string;
}

export async function readConversation(path: string): Promise<Conversation> {
  const entries = await readRecords(path, entrySchema);
  const texts: string[] = [];
  const calls: DeferredCall[] = [];
  for (const { type, message, attachment } of entries) {
    const open = calls.find((call) => call.state === 'open');
    if (attachment?.type === 'prompt_snapshot') texts.push(...attachment.systemPrompt);
    if (attachment?.type === 'hook_deferred_tool' && attachment.toolUseID !== open?.id) {
      if (open) open.state = 'dropped';
      const questions = attachment.toolInput.questions.map(({ question }) => question);
      calls.push({ id: attachment.toolUseID, questions, state: 'open' });
    }
    if (type !== 'user') continue;
    for (const { text, tool_use_id, is_error } of message?.content ?? []) {
      if (text) texts.push(text);
      if (open && tool_use_id === open.id) open.state = is_error ? 'dropped' : 'answered';
    }
  }
  return { passageIds: passageIdsIn(texts), calls, lastEntry: entries.at(-1)?.uuid };
}

/** Gives an open call a result, so that the CLI goes straight to the next prompt. */
export async function dropCall(
  { path, sessionId }: ConversationFile,
  { lastEntry }: Conversation,
  call: DeferredCall,
): Promise<void> {
  const result = {
    type: 'tool_result',
    tool_use_id: call.id,
    is_error: true,
    content: "This question was closed. The next message has the user's reply, if there is one.",
  };
  const entry = {
    type: 'user',
    uuid: randomUUID(),
    parentUuid: lastEntry,
    sessionId,
    isSidechain: false,
    timestamp: new Date().toISOString(),
    message: { role: 'user', content: [result] },
  };
  await appendFile(path, `${JSON.stringify(entry)}\n`);
}

function configFolder(env: Env): string {
  return env.CLAUDE_CONFIG_DIR || join(homeOf(env), '.claude');
}

export function projectsFolder(env: Env): string {
  return join(configFolder(env), 'projects');
}

export function projectFolder(env: Env, workspace: string): string {
  return join(projectsFolder(env), workspace.replace(/[^a-zA-Z0-9]/g, '-'));
}

/** The project's folder is searched for, since its name is a digest when the workspace's is long. */
export async function findSession(
  env: Env,
  sessionId: string,
): Promise<ConversationFile | undefined> {
  const projects = projectsFolder(env);
  for (const project of await namesIn(projects)) {
    const path = join(projects, project, `${sessionId}.jsonl`);
    if (await ifPresent(stat(path))) return { sessionId, path };
  }
  return undefined;
}

/** Resumed by its path, the file grows in place, and no copy elsewhere can be taken for it. */
export async function restoreSession(
  env: Env,
  { sessionId, path }: ConversationFile,
): Promise<ConversationFile> {
  // Under any other name, the file does not get the running cost.
  const named = join(dirname(path), `${sessionId}.jsonl`);
  await rename(path, named);
  const restored = { sessionId, path: named };
  await unpackToolResults(projectsFolder(env), restored);
  return restored;
}

/** Removes what the user's config folder holds of this session and its throwaway workspace. */
export async function removeSession({ env, workspace }: Turn, sessionId: string): Promise<void> {
  const config = configFolder(env);
  const session = await findSession(env, sessionId);
  const restored = await sessionFolders(projectsFolder(env), sessionId);
  const leftovers = [
    ...(session ? [session.path] : []),
    projectFolder(env, workspace),
    ...restored,
    join(config, 'session-env', sessionId),
    join(config, 'file-history', sessionId),
  ];
  await Promise.all(leftovers.map((path) => rm(path, { recursive: true, force: true })));
  // Restored tool results lie under the folders of earlier workspaces, which are now empty.
  await Promise.allSettled(restored.map((folder) => rmdir(dirname(folder))));
}
