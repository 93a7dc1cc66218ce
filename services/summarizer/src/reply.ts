import { type Finding, stageSchema } from '@debrief/shared/task';
import { isFields } from '@debrief/transcript';
import { z } from 'zod';
import { findJson } from './json.ts';

const NOTHING =
  /^(?:(?:none|nothing|null|nil|n a|na|no|false|not|nobody|one|applicable|blocked|blockers?|blocking|next|further|more|else|steps?|actions?|work|is|are|needed|required|necessary|left|remaining|remains|outstanding|pending|external|outside|third party|known|dependenc(?:y|ies)|issues?|or|on|by|any(?:thing|one)?|identified|owed|to do|currently|for now|at (?:this time|the moment|present))(?: |$))*$/;
const DENIAL = /^(?:$|n[aiou ]|false)/;
/** "The user", "your approval" and "a decision from the user", but not "the user service". */
const THE_USER =
  /^(?:waiting (?:on|for) |awaiting )?(?:(?:the |a )?(?:user|human|requester|you)(?:$|['’]s |\s*[(:,.;–—]| - | (?:to|for|input|decision|confirmation|approval|answer|reply|response|review|feedback|choice|clarification|action)\b)|your )|\b(?:from|by|on|for) (?:the user|you)\.?$/i;
const VERDICT_KEY = /finished|next_?step|blocked_?on/i;
const EXPLAINED_NOTHING = /^(?:none|n\/a)(?:[.;:]| ?[(–—]| -)/i;

/** "None", "N/A" and "no further action needed", but not "None of the tests pass". */
function saysNothing(text: string): boolean {
  const words = (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(' ');
  return (DENIAL.test(words) && NOTHING.test(words)) || EXPLAINED_NOTHING.test(text);
}

function toText(value: unknown): string {
  if (value === 0) return '';
  if (Array.isArray(value)) return value.map(toText).filter(Boolean).join('; ');
  const text = typeof value === 'string' ? value.trim() : JSON.stringify(value);
  return saysNothing(text) ? '' : text;
}

const textSchema = z.unknown().transform(toText).optional();
const wordSchema = z.string().trim().toLowerCase();

/** Only a plain yes is true: "partly", 0 and [false] are all false. Null is no answer at all. */
function toFinished(value: unknown): boolean | undefined {
  if (value === null) return undefined;
  return value === true || (typeof value === 'string' && /^\s*(?:true|yes)\s*$/i.test(value));
}

/** Keys are normalized, so that `blocked_on` is read as `blockedOn`. */
const replySchema = z.object({
  goal: textSchema,
  currentstate: textSchema,
  finished: z.unknown().transform(toFinished).optional(),
  nextstep: textSchema,
  blockedon: textSchema,
  stage: wordSchema.pipe(stageSchema).optional().catch(undefined),
});
type Reply = z.infer<typeof replySchema>;

/** The verdict in a model's reply, if it holds one. A reply that is cut off holds none. */
export function parseReply(text: string): Finding | undefined {
  // Reasoning models on compatible servers put their drafts before this tag.
  const answer = text.split(/<\/(?:think|thinking|reasoning)>/).at(-1) ?? '';
  const { values, broken, cut } = findJson(answer);
  if (cut || broken.some((source) => VERDICT_KEY.test(source))) return undefined;
  const objects = values.flat().filter(isFields);
  const findings = objects.flatMap((object) => toFinding(readKeys(object)) ?? []);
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
      stage: reply.stage,
      source: 'model',
      ...verdict,
    }
  );
}

type Decision = Pick<Finding, 'finished' | 'reason' | 'blocked_on'>;

function decide(reply: Reply): Decision | undefined {
  const { finished, nextstep, blockedon } = reply;
  if (blockedon && THE_USER.test(blockedon)) {
    return { finished: false, reason: `The model found that it waits on you: ${blockedon}` };
  }
  if (blockedon) {
    const reason = `The model found it blocked on: ${blockedon}`;
    return { finished: false, blocked_on: blockedon, reason };
  }
  if (finished) return { finished, reason: 'The model found nothing left for the agent to do.' };
  if (nextstep) return { finished: false, reason: `The model found a step owed: ${nextstep}` };
  if (finished === false) return { finished, reason: 'The model found the work unfinished.' };
  if (nextstep === '') return { finished: true, reason: 'The model found no step owed.' };
  return undefined;
}
