import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { expect, test } from '@jest/globals';
import { findMarked, findMarkedInPs } from './table.ts';

const MARK = 'DEBRIEF_PROCESS_MARK=run-1/agent';

test.each([
  ['as a variable', 'node a.js', `HOME=/a ${MARK} TERM=dumb`, [7]],
  ['as an argument', `grep ${MARK} log`, 'HOME=/a', []],
  ['as both', `env ${MARK} sleep 9`, MARK, [7]],
  ["as the end of another variable's name", 'sleep 9', `OLD_${MARK}`, []],
  ["as another variable's value", 'sleep 9', `PATTERN=${MARK}`, []],
])('`ps` shows the mark %s', (_, command, environment, marked) => {
  const whole = new Map([[7, `${command} ${environment}`]]);
  expect(findMarkedInPs('run-1', whole, new Map([[7, command]]))).toEqual({
    marked,
    unsure: false,
  });
});

test('a process that becomes another program between the two listings is looked at again', () => {
  const whole = new Map([[7, `sh -c grep ${MARK} HOME=/a`]]);
  expect(findMarkedInPs('run-1', whole, new Map([[7, 'grep']]))).toEqual({
    marked: [],
    unsure: true,
  });
});

test('of real processes, only the one whose own variable holds the mark is found', async () => {
  const run = randomUUID();
  const text = `DEBRIEF_PROCESS_MARK=${run}/agent`;
  const children = [
    { DEBRIEF_PROCESS_MARK: `${run}/agent` },
    { OLD_DEBRIEF_PROCESS_MARK: `${run}/agent` },
    { PATTERN: text },
  ].map((env) => spawn(process.execPath, ['-e', 'process.stdin.resume()', text], { env }));
  try {
    await Promise.all(children.map((child) => once(child, 'spawn')));
    expect(findMarked(run).marked).toEqual([children[0]!.pid]);
  } finally {
    for (const child of children) child.kill('SIGKILL');
  }
});
