// The conversation on a pull request: the task's question goes out, and writers' commands come in.
import type { Remark } from '../forge/forge.ts';
import { ForgeError } from '../forge/http.ts';
import { describeQuestion, isOwnText, questionMarker } from './text.ts';
import { Outdated, type Visit } from './visit.ts';

const COMMAND = /^\s*\/debrief(?![\w/-])[\s:,]*/i;
/** A comment whose request had no reply may still arrive. This is well past that request's timeout. */
const IN_FLIGHT_MS = 30_000;
/** How far the forge's clock may be behind the database's, besides its rounding to seconds. */
const CLOCK_SLACK_MS = 2000;

export async function postQuestion(visit: Visit, number: number, remarks: Remark[]): Promise<void> {
  const { question } = visit.task;
  const { asked, posting_at = 0 } = visit.notes;
  if (!question || question.id === asked) return;
  if (!remarks.some(({ body }) => body.startsWith(questionMarker(question)))) {
    // Leaving the visit unfinished keeps the task due.
    if (visit.now() < posting_at + IN_FLIGHT_MS) throw new Outdated();
    await visit.confirm();
    await visit.note({ posting_at: visit.now() });
    try {
      await visit.forge.comment(number, describeQuestion(question));
    } catch (error) {
      const replied = error instanceof ForgeError && error.status !== undefined;
      if (replied) await visit.note({ posting_at: undefined });
      throw error;
    }
  }
  await visit.note({ asked: question.id, posting_at: undefined });
}

/** Passes on, in one run, all that people with write access have asked for since the last. */
export async function hearRemarks(visit: Visit, number: number, remarks: Remark[]): Promise<void> {
  const { task, forge } = visit;
  const heard = new Set(task.pull?.heard);
  // What was written before a question was asked is no answer to it. It waits for the run after.
  const from = (task.question && task.run?.ended_at) || task.created_at;
  const since = Date.parse(from) + (forge.now() - visit.now()) - CLOCK_SLACK_MS;
  const asking = remarks.filter(
    (remark) => !heard.has(remark.id) && remark.at >= since && wordRemark(remark),
  );
  // A line comment goes with its review. One that is added to a thread later goes alone.
  const inReviews = new Set(asking.flatMap(({ lines = [] }) => lines.map(({ id }) => id)));
  const fresh = asking.filter(({ id }) => !inReviews.has(id)).toSorted((a, b) => a.at - b.at);

  const writers = new Set<string>();
  for (const author of new Set(fresh.map((remark) => remark.author))) {
    if (author && (await forge.canWrite(author, number))) writers.add(author);
  }
  const said = fresh
    .filter(({ author }) => writers.has(author))
    .map((remark) => ({
      ids: [remark, ...(remark.lines ?? [])].map(({ id }) => id),
      login: remark.author,
      content: wordRemark(remark),
    }));
  if (said.length > 0) await visit.decide({ type: 'forge_spoke', remarks: said });
}

/** What the agent is told. Empty for a remark that asks nothing of it. */
function wordRemark(remark: Remark): string {
  const { body, lines = [], requestsChanges } = remark;
  if (isOwnText(body) || !(requestsChanges || COMMAND.test(body))) return '';
  const text = [remark, ...lines].map(placed).filter(Boolean).join('\n\n');
  return text || (requestsChanges ? 'I request changes.' : '');
}

function placed({ body, path, line }: Remark): string {
  const text = body.replace(COMMAND, '').replaceAll('\r\n', '\n').trim();
  return path && text ? `${path}${line ? `:${line}` : ''}: ${text}` : text;
}
