// Recorded logs, and builders for the records that no recording holds.
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Format } from '@debrief/shared/fleet';
import { createReader } from '@debrief/transcript';

export const RECORDINGS = fileURLToPath(
  new URL('../../packages/transcript/src/fixtures', import.meta.url),
);

/** By a name such as `claude/tools-summary`. */
export function recording(name: string) {
  return readFileSync(`${RECORDINGS}/${name}.jsonl`, 'utf8');
}

export function recordingsIn(...folders: string[]) {
  return folders.flatMap((folder) =>
    readdirSync(`${RECORDINGS}/${folder}`).map((file) => `${folder}/${file.replace('.jsonl', '')}`),
  );
}

export function formatOf(name: string) {
  return name.split('/')[0] as Format;
}

export function jsonLines(...records: unknown[]) {
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}

export function read(format: Format, ...pieces: (string | Uint8Array)[]) {
  const reader = createReader(format);
  for (const piece of pieces) reader.push(Buffer.from(piece));
  return reader.finish();
}

/** Cuts the bytes into pieces of these sizes, over and over. */
export function split(bytes: Uint8Array, sizes: number[]) {
  const pieces: Uint8Array[] = [];
  for (let at = 0; at < bytes.length; at += pieces.at(-1)!.length) {
    pieces.push(bytes.subarray(at, at + sizes[pieces.length % sizes.length]!));
  }
  return pieces;
}

function assistant(block: object, message: object, fields: object) {
  const content = [block];
  return { type: 'assistant', message: { role: 'assistant', content, ...message }, ...fields };
}

export const claude = {
  init: { type: 'system', subtype: 'init', session_id: 'session-1' },
  says: (text: string, message = {}, fields = {}) =>
    assistant({ type: 'text', text }, message, fields),
  thinks: (thinking: string) => assistant({ type: 'thinking', thinking }, {}, {}),
  calls: (name: string, input: unknown, id = 'call-1', fields = {}) =>
    assistant({ type: 'tool_use', id, name, input }, {}, fields),
  gets: (content: string, id = 'call-1', is_error = false) => ({
    type: 'user',
    message: {
      role: 'user',
      content: [{ type: 'tool_result', tool_use_id: id, content, is_error }],
    },
  }),
  hears: (content: string, fields = {}) => ({
    type: 'user',
    message: { role: 'user', content },
    ...fields,
  }),
  result: (fields = {}) => ({
    type: 'result',
    subtype: 'success',
    is_error: false,
    result: '',
    ...fields,
  }),
};

export const codex = {
  started: { type: 'turn.started' },
  item: (item: object) => ({ type: 'item.completed', item: { id: 'item_0', ...item } }),
  says: (text: string, phase?: string) => codex.item({ type: 'agent_message', text, phase }),
  completed: { type: 'turn.completed' },
};

export const gemini = {
  says: (content: string) => ({ type: 'message', role: 'assistant', content, delta: true }),
  result: { type: 'result', status: 'success', stats: {} },
};
