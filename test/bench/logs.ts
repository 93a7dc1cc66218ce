import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { cleanEnv, DEBRIEF } from '../support/processes.ts';
import { claudeRecord, finalMessage } from '../support/shell-agent.ts';
import { alternate, MB, memoryRow, type Row, ratioRow, timeMs } from './measure.ts';

const LOG_MB = 200;
const JQ_FILTER =
  'select(.type == "assistant") | .message.content[] | select(.type == "text") | .text';
const REPORT_MEMORY =
  'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

/** Forty steps of an agent's work in stream-json: a remark, a tool call, and a result of 0.1 to 14 KB. */
export function steps(): string {
  const envelope = {
    parent_tool_use_id: null,
    session_id: crypto.randomUUID(),
    uuid: crypto.randomUUID(),
  };
  const usage = { input_tokens: 1000, output_tokens: 100 };
  const said = (block: object) => ({
    type: 'assistant',
    message: { id: 'msg', role: 'assistant', content: [block], usage },
    ...envelope,
  });
  const records = Array.from({ length: 40 }, (_, step) => {
    const id = `toolu_${step}`;
    const content = '  const total = items.reduce((sum, item) => sum + item["price"], 0);\n'.repeat(
      1 + ((step * step) % 41) * 5,
    );
    return [
      said({
        type: 'text',
        text: 'The totals are worked out in the next file, so I will read that one.',
      }),
      said({ type: 'tool_use', id, name: 'Read', input: { file_path: `src/module-${step}.ts` } }),
      {
        type: 'user',
        message: { role: 'user', content: [{ tool_use_id: id, type: 'tool_result', content }] },
        ...envelope,
      },
    ];
  });
  return jsonLines(records.flat());
}

export const ENDING = jsonLines([
  claudeRecord.text(finalMessage('Read it all.')),
  claudeRecord.result(),
]);

function jsonLines(records: object[]): string {
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}

export async function summarize(): Promise<Row[]> {
  const dir = await mkdtemp(join(tmpdir(), 'debrief-bench-'));
  try {
    const [log, block] = [join(dir, 'log.jsonl'), steps()];
    await writeFile(log, [
      ...Array.from({ length: Math.ceil((LOG_MB * MB) / block.length) }, () => block),
      ENDING,
    ]);
    let peakMb = 0;
    const debrief = () =>
      timeMs(async () => {
        const argv = ['--import', REPORT_MEMORY, DEBRIEF, 'summarize', '--json', log];
        const { stdout, stderr } = await execa(process.execPath, argv, {
          env: cleanEnv(dir),
          extendEnv: false,
        });
        if (JSON.parse(stdout).summary !== 'Read it all.') throw new Error(`Misread: ${stdout}`);
        peakMb = Math.max(peakMb, Number(stderr) / 1024);
      });
    const jq = () =>
      timeMs(() => execa('jq', ['--raw-output', JQ_FILTER, log], { stdout: 'ignore' }));
    const [ours, theirs] = await alternate(3, debrief, jq);
    return [
      ratioRow(
        `\`summarize\` on a ${LOG_MB} MB log`,
        'MB/s',
        [(LOG_MB / ours) * 1000, (LOG_MB / theirs) * 1000],
        'at least',
        3,
      ),
      memoryRow('Its peak memory', peakMb, 250),
    ];
  } finally {
    await rm(dir, { recursive: true });
  }
}
