// Ways in which agents' processes have been known to break the tools that run them.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { logOf, peakResidentMb, pidsIn, runsOf } from '../support/artifacts.ts';
import { isAlive } from '../support/processes.ts';
import {
  ask,
  byRun,
  claudeRecord,
  finalMessage,
  finish,
  print,
  printRecords,
  shellTask,
} from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';

const { text, result } = claudeRecord;
const success = (summary?: string) => printRecords(text(finalMessage(summary)), result());

describe('an agent', () => {
  const cluster = useCluster({ env: { DEBRIEF_CONCURRENCY: '8' } });
  const run = (script: string) => cluster.runTask(shellTask(script, 'shell-claude'));
  const survivors = async (id: string) => {
    const pids = pidsIn(await logOf(cluster, id, { stream: 'stderr' }));
    expect(pids).not.toEqual([]);
    return pids.filter(isAlive);
  };

  test('that lingers after its result is ended, unless it has a background task', async () => {
    const gate = join(cluster.dir, 'background');
    const task = (subtype: string) => ({
      type: 'system',
      subtype,
      task_id: 'build',
      status: 'completed',
    });
    const background = await cluster.client.createTask(
      shellTask(
        `${printRecords(task('task_started'), text('Building.'), result())}; until [ -e ${gate} ]; do sleep 0.1; done; ${printRecords(task('task_notification'))}; ${success('Built.')}`,
        'shell-claude',
      ),
    );
    await cluster.waitForTask(background.id, ({ state }) => state === 'running');

    const lingering = await run(`sleep 1; echo pid=$$ >&2; ${success()}; sleep 300`);
    expect([lingering.status, await survivors(lingering.id)]).toEqual(['done', []]);
    // The other has now been quiet after its first result for longer than the grace period.
    writeFileSync(gate, '');
    expect(await cluster.waitForTask(background.id)).toMatchObject({
      status: 'done',
      summary: 'Built.',
    });
  });

  test.each([
    ['a grandchild that holds its stdout', '(sleep 300 & echo pid=$! >&2)'],
    ['a child in a session of its own', 'setsid sleep 300 > /dev/null 2>&1 & echo pid=$! >&2'],
    ['a daemon with no environment', 'env -i setsid sleep 300 > /dev/null 2>&1 & echo pid=$! >&2'],
    ['a child with an empty environment', 'env -i sleep 300 & echo pid=$! >&2'],
  ])('that leaves %s ends normally, and takes it along', async (_, child) => {
    const tasks = await Promise.all(Array.from({ length: 8 }, () => run(`${success()}; ${child}`)));
    for (const task of tasks) expect([task.status, await survivors(task.id)]).toEqual(['done', []]);
  });

  test('that is only lingering at its timeout has ended normally', async () => {
    const task = await cluster.runTask({
      ...shellTask(`${success()}; sleep 300`, 'shell-claude'),
      timeout_seconds: 8,
    });
    expect(task.status).toBe('done');
  });

  test('that left a to-do item open before its question is not believed to have finished', async () => {
    const todos = (status: string) =>
      printRecords({
        type: 'assistant',
        message: {
          content: [
            {
              type: 'tool_use',
              id: 'list',
              name: 'TodoWrite',
              input: { todos: [{ content: 'Write tests', status }] },
            },
          ],
        },
      });
    const answered = async (second: string) => {
      const { id } = await run(byRun(`${todos('pending')}; ${ask('Which?')}`, second));
      await cluster.client.answer(id, { answer: 'This' });
      return cluster.waitForTask(id);
    };
    expect(await answered(success())).toMatchObject({
      status: 'waiting_on_you',
      brief: { evidence: { open_todos: ['Write tests'] } },
    });
    expect((await answered(`${todos('completed')}; ${success()}`)).status).toBe('done');
  });

  test('gets a 200 KB prompt whole, on a stdin that ends', async () => {
    const task = shellTask('echo "$REST" | tr -cd § | wc -c');
    const { id } = await cluster.runTask({
      ...task,
      instructions: task.instructions + '§'.repeat(100_000),
    });
    expect((await logOf(cluster, id)).trim()).toBe('200000');
  });

  test('that prints a 70 MB line has its ending read, in bounded memory', async () => {
    const task = await run(
      `head -c 70000000 /dev/zero | tr '\\0' x; echo; ${success('After the flood.')}`,
    );
    expect(task).toMatchObject({ status: 'done', summary: 'After the flood.' });
    expect((await logOf(cluster, task.id)).indexOf('\n')).toBe(70_000_000);
    if (process.platform !== 'linux') return;
    for (const { pid } of [...cluster.runners, ...cluster.summarizers])
      expect(peakResidentMb(pid)).toBeLessThan(300);
  });

  test('that prints 40 MB of events has them all stored, outside its task', async () => {
    const line = JSON.stringify(text('x'.repeat(3900)));
    const task = await run(`yes '${line}' | head -n 10000; ${success()}`);
    expect(task.status).toBe('done');
    expect(
      (await logOf(cluster, task.id)).split('\n').filter((stored) => stored === line),
    ).toHaveLength(10_000);
    const stored = await cluster.db.collection('tasks').findOne({ id: task.id });
    expect(JSON.stringify(stored).length).toBeLessThan(20_000);
  });

  test('that writes an emoji one byte at a time has it kept whole', async () => {
    const [before, after] = JSON.stringify(text(finalMessage('Shipped 🚀 today.'))).split('🚀');
    const bytes = String.raw`for b in '\360' '\237' '\232' '\200'; do printf $b; sleep 0.05; done`;
    const task = await run(
      `printf %s '${before}'; ${bytes}; ${print(after!)}; ${printRecords(result())}`,
    );
    expect(task.summary).toBe('Shipped 🚀 today.');
  });

  test('may put a line separator inside a JSON string', async () => {
    expect((await run(success('One\u2028two.'))).summary).toBe('One\u2028two.');
  });

  test('whose result has no text keeps the summary that it wrote before', async () => {
    const task = await run(printRecords(text(finalMessage('Kept.')), result({ result: '' })));
    expect(task).toMatchObject({ status: 'done', summary: 'Kept.' });
  });

  test('whose workspace vanishes is tried again', async () => {
    const task = await cluster.runTask(
      shellTask(byRun(`rm -rf "$PWD"; ${finish('Lost.')}`, finish())),
    );
    expect(task.status).toBe('done');
    expect(await runsOf(cluster, task.id)).toMatchObject([
      { reason: 'workspace', error: expect.stringContaining('removed') },
      { outcome: 'completed' },
    ]);
  });

  test('that reports running totals is charged its own share for each run', async () => {
    const turn = (input_tokens: number) =>
      printRecords(
        { type: 'thread.started', thread_id: 'same' },
        { type: 'turn.completed', usage: { input_tokens, output_tokens: input_tokens / 10 } },
      );
    const cost = (total_cost_usd: number) =>
      printRecords(result({ session_id: 'same', total_cost_usd }));
    const tasks = await Promise.all([
      cluster.runTask(shellTask(byRun(turn(1000), turn(1800)), 'shell-codex')),
      run(byRun(cost(0.1), cost(0.3))),
    ]);
    for (const { id } of tasks) await cluster.client.sendMessage(id, { content: 'More' });
    const [tokens, dollars] = await Promise.all(tasks.map(({ id }) => cluster.waitForTask(id)));

    expect(await runsOf(cluster, tokens!.id)).toMatchObject([
      { tokens: { input: 1000 } },
      { tokens: { input: 800, output: 80 } },
    ]);
    expect(await runsOf(cluster, dollars!.id)).toMatchObject([
      { cost_usd: 0.1 },
      { cost_usd: 0.2 },
    ]);
    expect(dollars!.cost_usd).toBe(0.3);
  });

  test('that reports zero for a failed start is not charged its earlier runs again', async () => {
    const cost = (total_cost_usd: number) =>
      printRecords(result({ session_id: 'same', total_cost_usd }));
    let task = await run(byRun(cost(0.1), cost(0), cost(0.3)));
    for (const content of ['Second', 'Third']) {
      await cluster.client.sendMessage(task.id, { content });
      task = await cluster.waitForTask(task.id);
    }
    expect(task.cost_usd).toBe(0.3);
  });

  test('has an over-long question or summary cut, and whole in the log', async () => {
    const long = `head -c 100000 /dev/zero | tr '\\0' x`;
    const [asked, summed] = await Promise.all([
      cluster.runTask(shellTask(`${long} > $DEBRIEF_QUESTION_FILE`)),
      cluster.runTask(shellTask(`${finish('')}; ${long}`)),
    ]);
    for (const cut of [asked.question!.content, summed.summary!]) {
      expect([Buffer.byteLength(cut), cut.includes('[cut')]).toEqual([64 * 1024, true]);
    }
    expect(await logOf(cluster, asked.id, { stream: 'stderr' })).toContain('x'.repeat(100_000));
    expect(await logOf(cluster, summed.id)).toContain('x'.repeat(100_000));
  });
});

describe('a silent agent', () => {
  const cluster = useCluster({ env: { DEBRIEF_STALL_SECONDS: '3' } });

  test('is stopped as stalled and tried again, while one that keeps talking is left alone', async () => {
    const [silent, slow] = await Promise.all([
      cluster.runTask(shellTask(byRun('echo tool result; sleep 300', finish()))),
      cluster.runTask(shellTask(`for i in $(seq 25); do echo $i; sleep 0.2; done; ${finish()}`)),
    ]);
    expect(await runsOf(cluster, silent.id)).toMatchObject([
      { reason: 'stalled' },
      { outcome: 'completed' },
    ]);
    expect(await runsOf(cluster, slow.id)).toMatchObject([{ outcome: 'completed' }]);
  });
});
