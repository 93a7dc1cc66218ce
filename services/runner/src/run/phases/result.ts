// What a task gives back through the API: the JSON that its agent writes, and its files.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findMisfit, RESULT_LIMITS } from '@debrief/shared/result';
import { downloadFile, type Store } from '@debrief/shared/store';
import { firstLine, formatBytes, type RunResult, type TaskRecord } from '@debrief/shared/task';
import { decodeTextStrictly, messageOf } from '@debrief/shared/util';
import { maskValue } from '../../output/mask.ts';
import { uploadBytes, uploadFiles } from '../../result/upload.ts';
import { readInside } from '../../result/read-inside.ts';
import type { ClaimedRun } from '../../worker/claim.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Findings } from '../findings.ts';

const FILE_NAME = 'result.json';

/** Outside the workspace, so that it is never committed. */
export function resultFileOf(workspace: Workspace): string {
  return join(workspace.agentScratch, FILE_NAME);
}

/**
 * An agent that is sent back to mend a test need not write its result again. After a person's
 * follow-up it must: the old one would otherwise pass for the answer to "now do it for 2025".
 */
export async function restoreResult(
  store: Store,
  task: TaskRecord,
  workspace: Workspace,
): Promise<void> {
  const { json, interactions = 0 } = task.result ?? {};
  const since = task.interactions?.slice(interactions) ?? [];
  if (!json || since.some(({ type, cause }) => type === 'follow_up' && !cause)) return;
  await writeFile(resultFileOf(workspace), downloadFile(store, json), { flag: 'wx' });
}

/** Comes after `save`, when no process of the run is left to change a file. */
export async function collectResult(
  claimed: ClaimedRun,
  { workspace, secrets, signal }: { workspace: Workspace; secrets: string[]; signal: AbortSignal },
  { ending, checkpoint }: RunResult,
): Promise<Findings> {
  const { task } = claimed;
  const { json, fault } = await readJson(workspace, task.result_schema, secrets);
  const required = task.result_schema !== undefined && ending.outcome === 'completed';
  const evidence = fault && required ? { result_error: `The result ${fault}.` } : {};
  if (!checkpoint) return { evidence };

  const files = await uploadFiles(claimed, workspace, checkpoint.workspace, signal).catch(
    (error: unknown) => {
      workspace.note(`Its files cannot be downloaded one by one: ${firstLine(messageOf(error))}`);
    },
  );
  const stored = json === undefined ? undefined : await uploadBytes(claimed, [Buffer.from(json)]);
  return { evidence, result: { ...files, json: stored, interactions: task.interactions?.length } };
}

/** `fault` completes "The result …". JSON that does not fit is not kept. */
async function readJson(
  workspace: Workspace,
  schema: string | undefined,
  secrets: string[],
): Promise<{ json?: string; fault?: string }> {
  const file = await readInside(workspace.agentScratch, FILE_NAME, RESULT_LIMITS.json);
  if (!file) return { fault: 'is missing: no plain file was written at DEBRIEF_RESULT_FILE' };
  if (!file.bytes) return { fault: `is over the limit of ${formatBytes(RESULT_LIMITS.json)}` };
  let json: string;
  try {
    json = JSON.stringify(maskValue(JSON.parse(decodeTextStrictly(file.bytes, 'it')), secrets));
  } catch (error) {
    // The parser quotes a piece of the text, which may be a piece of a secret.
    return { fault: `is not JSON: ${firstLine(messageOf(error).replace(/, (?:\.{3})?".*/s, ''))}` };
  }
  const fault = schema && (await findMisfit(schema, json));
  return fault ? { fault } : { json };
}
