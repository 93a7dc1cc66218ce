import { paint, type Style } from '../terminal.ts';
import { openTask } from './ids.ts';
import { printBytes, printBytesAsJson } from './output.ts';

const LINE_STYLES: [RegExp, Style][] = [
  [/^(diff --git|--- |\+\+\+ )/, 'bold'],
  [/^@@/, 'cyan'],
  [/^\+/, 'green'],
  [/^-/, 'red'],
];

export async function diff(prefix: string, { json }: { json?: boolean }): Promise<void> {
  const { client, task } = await openTask(prefix);
  const patch = (await client.getDiff(task.id)).body ?? [];
  if (json) await printBytesAsJson({ id: task.id, git: task.git }, 'patch', patch);
  else await printBytes(patch, (lines) => lines.split('\n').map(paintLine).join('\n'));
}

function paintLine(line: string): string {
  const [, style] = LINE_STYLES.find(([start]) => start.test(line)) ?? [];
  return style ? paint(style, line) : line;
}
