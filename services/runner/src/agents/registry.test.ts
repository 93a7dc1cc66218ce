import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '@debrief/shared/util';
import { afterAll, expect, test } from '@jest/globals';
import { loadAgents } from './registry.ts';

const dir = await mkdtemp(join(tmpdir(), 'debrief-agents-'));
afterAll(() => rm(dir, { recursive: true }));

async function loadFile(content: string | Buffer) {
  const agentsFile = join(dir, 'agents.json');
  await writeFile(agentsFile, content);
  return loadAgents({ path: undefined, agentsFile });
}

test('a runner offers the demo, and the CLIs that it can run', async () => {
  await writeFile(join(dir, 'codex'), '', { mode: 0o755 });
  await writeFile(join(dir, 'gemini'), '', { mode: 0o644 });

  const agents = await loadAgents({ path: dir, agentsFile: undefined });
  expect(agents.map(({ type }) => type)).toEqual(['codex', 'demo']);
});

const FILE =
  '{\n"mine": {"command": ["run", "é"], "format": "claude"},\n"plain": {"command": ["x"]}\n}';

test.each([
  ['UTF-8', FILE],
  ['a BOM and CRLF', `\uFEFF${FILE.replaceAll('\n', '\r\n')}`],
  ['a comment and a last comma', `// Ours\n${FILE.replace('\n}', ',\n}')}`],
  ['a capital in a keyword', FILE.replace('claude', 'Claude')],
  ['UTF-16', Buffer.from(`\uFEFF${FILE}`, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(FILE, 'utf16le').swap16()],
])('an agents file saved with %s is read', async (_, content) => {
  expect((await loadFile(content)).slice(1)).toMatchObject([
    {
      type: 'mine',
      format: 'claude',
      options: ['system_prompt'],
      envPrefixes: ['ANTHROPIC_', 'CLAUDE_'],
    },
    { type: 'plain', format: 'text', envPrefixes: [] },
  ]);
});

test.each([
  ['{"a": ', /is not valid JSON/],
  ['[]', /must hold \{"my-agent"/],
  ['{"a": "run.sh"}', /: a: must look like/],
  ['{"a": {"command": "run.sh --fast"}}', /: a\.command: must be a list/],
  ['{"a": {"command": []}}', /: a\.command(\.0)?: must/],
  ['{"a": {"command": [""]}}', /: a\.command\.0: must name a program/],
  ['{"a": {"command": ["x", 1]}}', /: a\.command\.1: must be a string/],
  ['{"a": {"command": ["x"], "format": "json"}}', /: a\.format: must be one of claude, codex/],
  ['{"a": {"command": ["x"], "fromat": "text"}}', /: a: .*"fromat"/],
  ['{"claude": {"command": ["x"]}}', /: claude: is a built-in type/],
  ['{"my agent": {"command": ["x"]}}', /: my agent: must be 1 to 64 letters/],
])('the agents file %s is refused by name', async (content, message) => {
  await expect(loadFile(content)).rejects.toThrow(message);
  await expect(loadFile(content)).rejects.toBeInstanceOf(UserError);
});

test('a missing agents file is named', async () => {
  const loading = loadAgents({ path: undefined, agentsFile: join(dir, 'absent.json') });
  await expect(loading).rejects.toThrow(/^DEBRIEF_AGENTS_FILE: .*absent\.json cannot be read/);
});
