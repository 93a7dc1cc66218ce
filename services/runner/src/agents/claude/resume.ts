import { questionText } from '@debrief/shared/task';
import { resumingPrompt } from '../prompt/compose.ts';
import { type Passage, systemPassages, taskPassages } from '../prompt/passages.ts';
import type { ConversationFile, Turn } from '../adapter.ts';
import { type DeferredCall, dropCall, readConversation } from './conversation.ts';

/** What the defer hook gives to one call: an answer for each question's text. */
export interface HookAnswer {
  tool_use_id: string;
  answers: Record<string, string>;
}

export interface Input {
  stdin: string;
  hookAnswer?: HookAnswer;
}

/** Chooses, from the conversation itself, what it has yet to be told and by which way. */
export async function resumeInput(turn: Turn, file: ConversationFile): Promise<Input> {
  const conversation = await readConversation(file.path);
  const passages = [
    ...systemPassages(turn.options.system_prompt),
    ...taskPassages(turn.assignment),
  ];
  const unseen = passages.filter(({ id }) => !conversation.passageIds.has(id));
  const callOf = pairWithCalls(unseen, conversation.calls);
  const lacking = unseen.filter((passage) => callOf.get(passage)?.state !== 'answered');

  const open = conversation.calls.find(({ state }) => state === 'open');
  // Some gateways repeat ids, and the CLI then hides the later call's result from the model.
  const hookReachesModel = conversation.calls.filter(({ id }) => id === open?.id).length === 1;
  const onlyTheAnswer =
    !turn.assignment.workspaceNews?.length &&
    lacking.every((passage) => callOf.get(passage) === open);
  if (open && hookReachesModel && onlyTheAnswer) {
    // With no prompt, the CLI runs the call again. The hook answers it, or parks it once more.
    return { stdin: '', hookAnswer: answerTo(open, lacking.at(-1)) };
  }
  // A prompt would wait behind the open call's whole turn, so the answer goes in the prompt too.
  if (open) await dropCall(file, conversation, open);
  return { stdin: resumingPrompt(lacking, turn.assignment) };
}

/**
 * Pairs questions with the calls that put them, in order. A question has its call's id, unless the
 * task had used that id before, as it has when a cancelled question is put again by the same call.
 */
function pairWithCalls(passages: Passage[], calls: DeferredCall[]): Map<Passage, DeferredCall> {
  const unanswered = new Set(calls.filter(({ state }) => state !== 'dropped'));
  const pairs = new Map<Passage, DeferredCall>();
  for (const passage of passages) {
    if (!passage.exchange) continue;
    const { question, answer } = passage.exchange;
    const call = [...unanswered].find(
      (candidate) =>
        candidate.id === question.tool_use_id || wording(candidate) === question.content,
    );
    if (!call) continue;
    pairs.set(passage, call);
    if (answer) unanswered.delete(call);
  }
  return pairs;
}

function wording({ questions }: DeferredCall): string {
  const items = questions.map((question) => ({ question, options: [], multi_select: false }));
  return questionText({ items });
}

function answerTo(call: DeferredCall, passage: Passage | undefined): HookAnswer | undefined {
  const answer = passage?.exchange?.answer;
  if (!answer) return undefined;
  const pairs = call.questions.map((question, item): [string, string] => [
    question,
    answer.answers?.[item]?.answer ?? answer.content,
  ]);
  return { tool_use_id: call.id, answers: Object.fromEntries(pairs) };
}
