// Runs one turn of an agent that speaks the Agent Client Protocol. It reads a plan on stdin, and
// prints what the agent does as JSON Lines.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open, readFile, writeFile } from 'node:fs/promises';
import { json } from 'node:stream/consumers';
import { messageOf } from '@debrief/shared/util';
import type { AcpRecord } from '@debrief/transcript';
import { startAgent } from '../agents/acp/agent-process.ts';
import { type Plan, planSchema } from '../agents/acp/plan.ts';
import { AcpTurn } from '../agents/acp/turn.ts';
import type { Argv } from '../processes/place.ts';

/** The runner kills the bridge 2 s after its SIGTERM. */
const CANCEL_GRACE_MS = 1500;

const plan = planSchema.parse(await json(process.stdin));
// If the import fails, so does loading the session, which says what follows from that.
if (plan.resume) await runToEnd(plan.resume.command, 'ignore').catch(warn);

const agent = startAgent(plan.command);
const turn = new AcpTurn(plan, agent.stream, print);
process.once('SIGTERM', () => {
  turn.cancel().catch(warn);
  setTimeout(() => process.exit(143), CANCEL_GRACE_MS);
});

const last = await turn.run(agent.broken);
// The runner gives an agent only 10 s after its result, so a result waits for the export.
await agent.end();
if (plan.save && turn.sessionId) await saveConversation(plan.save, turn.sessionId).catch(warn);
process.stdout.write(`${JSON.stringify(last)}\n`, () => process.exit(last.acp === 'end' ? 0 : 1));

function print(record: AcpRecord): void {
  process.stdout.write(`${JSON.stringify(record)}\n`);
}

function warn(error: unknown): void {
  console.error(messageOf(error));
}

/** As one line, since a checkpoint keeps a conversation's whole lines. */
async function saveConversation(
  { command, file }: Required<Plan>['save'],
  id: string,
): Promise<void> {
  // Into a file, since a program that exits at once can leave a pipe half written.
  const printed = await open(`${file}.printed`, 'w');
  await runToEnd([...command, id], printed.fd).finally(() => printed.close());
  const conversation: unknown = JSON.parse(await readFile(`${file}.printed`, 'utf8'));
  await writeFile(file, `${JSON.stringify(conversation)}\n`);
}

async function runToEnd([program, ...args]: Argv, stdout: number | 'ignore'): Promise<void> {
  const [code] = await once(spawn(program, args, { stdio: ['ignore', stdout, 'inherit'] }), 'exit');
  if (code !== 0) throw new Error(`\`${program} ${args[0]}\` failed.`);
}
