import { type Finding, stageSchema } from '@debrief/shared/task';
import { isFields, parseJson } from '@debrief/transcript';
import { z } from 'zod';
import { findJson, THINKING_ENDS } from './json.ts';

const NOTHING =
  /^(?:(?:none|nothing|null|nil|undefined|0|n a|na|no|false|not|nobody|one|applicable|blocked|blockers?|blocking|next|further|more|else|steps?|actions?|work|is|are|needed|required|necessary|left|remaining|remains|outstanding|pending|external|outside|third|part(?:y|ies)|events?|upstream|others?|there|exists?|the|task|known|dependenc(?:y|ies)|issues?|or|on|by|any(?:thing|one)?|identified|owed|to do|currently|for now|at (?:this time|the moment|present))(?: |$))*$/;
const DENIAL = /^(?:$|0|false|undefined|(?:there (?:is|are) |the task is )?n[aiou ])/;
/** "The user" and "user input", but not "the user service". */
const USER = String.raw`(?:the |a )?(?:end )?(?:users?|human|requester|operator|you)(?:$|['’]s |\s*[(:,.;–—]| - | (?:to|for|about|must|needs|has|input|decision|confirmation|approval|answer|reply|response|review|feedback|choice|clarification|action)\b)`;
/** Also "your approval", and "a decision from the user". */
const THE_USER = new RegExp(
  String.raw`^(?:(?:waiting (?:on|for)|awaiting|pending|needs?|requires?) )?(?:${USER}|your )|\bfrom ${USER}|\b(?:by|on|for) (?:the user|you)\.?$`,
  'i',
);
const SAYS_UNFINISHED = /(?<!\w)finished[\s"'”]{0,4}:[\s"'“]{0,4}false/i;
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
  // In a reply that is nothing but JSON, a `</think>` is a part of some text.
  const answer = parseJson(text) ? text : (text.split(THINKING_ENDS).at(-1) ?? '');
  const { values, broken, cut } = findJson(answer);
  if (cut || broken.some((source) => VERDICT_KEY.test(source))) return undefined;
  const objects = values.flat().filter(isFields);
  const findings = objects.flatMap((object) => toFinding(readKeys(object)) ?? []);
  // If a reply holds several verdicts, one that is not done wins: a false done costs more.
  const unfinished = findings.findLast(({ finished }) => !finished);
  if (unfinished) return unfinished;
  // It says so where no verdict was read: in a repeated key, an inner object, or outside of JSON.
  return SAYS_UNFINISHED.test(answer) ? undefined : findings.at(-1);
}

function readKeys(object: object): Reply {
  const fold = (key: string): string => key.toLowerCase().replace(/[\s_-]/g, '');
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
  if (blockedon && THE_USER.test(blockedon.replace(/[*_"]+/g, ' ').trim())) {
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
