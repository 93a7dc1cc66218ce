import { messageOf } from '@debrief/shared/util';
import { type Brief, briefFromFacts } from '@debrief/shared/task';
import { evidenceOf, goalOf, toBrief } from './brief.ts';
import type { Case, Finding } from './case.ts';
import { findByAgent } from './declared.ts';
import type { Model } from './models/model.ts';
import { buildRequest } from './prompt.ts';
import { parseReply } from './reply.ts';
import { findByRules } from './rules/rules.ts';

export type { Case };

export interface JudgeOptions {
  model?: Model;
  /** Ask the model even where the agent's own word would do. */
  always?: boolean;
  /** Cuts a model call short. */
  signal?: AbortSignal;
}

/** Facts, then the agent's word, then the model, then the rules. It never rejects. */
export async function judge(input: Case, options: JudgeOptions): Promise<Brief> {
  const facts = briefFromFacts(goalOf(input), input.ending, evidenceOf(input));
  if (facts) return toBrief(input, facts);

  const { model, always, signal } = options;
  const rules = findByRules(input);
  const agent = model && always ? undefined : findByAgent(input, rules);
  if (agent) return toBrief(input, agent);

  return toBrief(input, model ? await findByModel(input, model, rules, signal) : rules);
}

async function findByModel(
  input: Case,
  model: Model,
  fallback: Finding,
  signal?: AbortSignal,
): Promise<Finding> {
  try {
    const { text, tokens } = await model(buildRequest(input), signal);
    const found = parseReply(text);
    if (!found) {
      return { ...fallback, model_tokens: tokens, model_error: 'The reply held no verdict.' };
    }
    const current_state = found.current_state || fallback.current_state;
    return { ...found, current_state, model_tokens: tokens };
  } catch (error) {
    return { ...fallback, model_error: messageOf(error) };
  }
}
