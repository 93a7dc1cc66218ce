import { type Finding, stageSchema } from '@debrief/shared/task';
import { z } from 'zod';
import { findJsonObjects } from './json.ts';

const NOTHING =
  /^(?:(?:none|nothing|null|nil|n a|na|no|false|not|nobody|one|applicable|blocked|blockers?|blocking|next|further|more|else|steps?|actions?|work|is|are|needed|required|necessary|left|remaining|remains|outstanding|pending|owed|to do|currently|for now|at (?:this time|the moment|present))(?: |$))*$/;
const DENIAL = /^(?:$|n[aiou ]|false)/;
const EXPLAINED_NOTHING = /^(?:none|n\/a)(?:[.;:]| ?[(–—]| -)/i;

/** "None", "N/A" and "no further action needed", but not "None of the tests pass". */
function saysNothing(text: string): boolean {
  const words = (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(' ');
  return (DENIAL.test(words) && NOTHING.test(words)) || EXPLAINED_NOTHING.test(text);
}

function toText(value: unknown): string {
  if (Array.isArray(value)) return value.map(toText).filter(Boolean).join('; ');
  const text = typeof value === 'string' ? value.trim() : JSON.stringify(value);
  return saysNothing(text) ? '' : text;
}

const textSchema = z.unknown().transform(toText).optional();
const wordSchema = z.string().trim().toLowerCase();
const spelledBoolean = z.stringbool({ truthy: ['true', 'yes'], falsy: ['false', 'no'] });

/** Keys are normalized, so that `blocked_on` is read as `blockedOn`. */
const replySchema = z.object({
  goal: textSchema,
  currentstate: textSchema,
  finished: z.boolean().or(wordSchema.pipe(spelledBoolean)).optional().catch(undefined),
  nextstep: textSchema,
  blockedon: textSchema,
  stage: wordSchema.pipe(stageSchema).optional().catch(undefined),
});
type Reply = z.infer<typeof replySchema>;

/** The verdict in a model's reply, if it holds one. */
export function parseReply(text: string): Finding | undefined {
  // Reasoning models on compatible servers put their drafts before this tag.
  const answer = text.split('</think>').at(-1) ?? '';
  const findings = findJsonObjects(answer).flatMap((object) => toFinding(readKeys(object)) ?? []);
  // If a reply holds several verdicts, one that is not done wins: a false done costs more.
  return findings.findLast(({ finished }) => !finished) ?? findings.at(-1);
}

function readKeys(object: object): Reply {
  const fold = (key: string): string => key.toLowerCase().replaceAll('_', '');
  return replySchema.parse(
    Object.fromEntries(Object.entries(object).map(([key, value]) => [fold(key), value])),
  );
}

function toFinding(reply: Reply): Finding | undefined {
  const verdict = decide(reply);
  return (
    verdict && {
      goal: reply.goal,
      current_state: reply.currentstate ?? '',
      next_step: reply.nextstep,
      blocked_on: reply.blockedon,
      stage: reply.stage,
      source: 'model',
      ...verdict,
    }
  );
}

function decide(reply: Reply): Pick<Finding, 'finished' | 'reason'> | undefined {
  const { finished, nextstep, blockedon } = reply;
  if (blockedon) return { finished: false, reason: `The model found it blocked on: ${blockedon}` };
  if (finished) return { finished, reason: 'The model found nothing left for the agent to do.' };
  if (nextstep) return { finished: false, reason: `The model found a step owed: ${nextstep}` };
  if (finished === false) return { finished, reason: 'The model found the work unfinished.' };
  if (nextstep === '') return { finished: true, reason: 'The model found no step owed.' };
  return undefined;
}
