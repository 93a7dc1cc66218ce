import { messageOf } from '@debrief/shared/util';
import { type Brief, briefFromFacts, type Finding, toBrief } from '@debrief/shared/task';
import { type Case, goalOf, shortEvidenceOf } from './case.ts';
import type { Model } from './models/model.ts';
import { buildRequest } from './prompt.ts';
import { parseReply } from './reply.ts';
import { findByRules } from './rules/rules.ts';

export type { Case };

const DECLARED_REASONS = {
  finished: 'The agent reported that it finished, and nothing casts doubt on that.',
  unfinished: 'The agent reported that the work is unfinished.',
  blocked: 'The agent reported that it is blocked.',
};

export interface JudgeOptions {
  model?: Model;
  /** Ask the model even where the agent's own word would do. */
  always?: boolean;
  /** A person asked for the verdict again. Only then can the model overrule "unfinished" or "blocked". */
  forced?: boolean;
  /** Cuts a model call short. */
  signal?: AbortSignal;
}

/**
 * The first of these to have an answer decides: the facts, the agent's `Outcome:` line, the model,
 * the rules. It never rejects: when the model fails, the rules decide.
 */
export async function judge(input: Case, options: JudgeOptions): Promise<Brief> {
  const goal = goalOf(input);
  const evidence = shortEvidenceOf(input);
  const facts = briefFromFacts(goal, input.ending, evidence);
  if (facts) return facts;

  const { model, always, forced, signal } = options;
  const rules = findByRules(input);
  const agent = findByAgent(input, rules);
  if (!model || (agent && !always && !forced)) return toBrief(agent ?? rules, goal, evidence);

  const found = await findByModel(input, model, rules, signal);
  const agentStands = agent && !agent.finished && found.finished && !forced;
  const finding = agentStands ? { ...agent, model_tokens: found.model_tokens } : found;
  return toBrief(finding, goal, evidence);
}

/** "Unfinished" and "blocked" are always believed, but "finished" only if the rules agree. */
function findByAgent({ reading, evidence }: Case, rules: Finding): Finding | undefined {
  const { declared } = reading;
  if (!declared || (declared.outcome === 'finished' && !rules.finished)) return undefined;
  const flag = declared.outcome === 'finished' ? evidence.flags?.[0] : undefined;
  const reason = flag
    ? `The agent reported that it finished, but there is a flag. ${flag.detail}`
    : DECLARED_REASONS[declared.outcome];
  return { ...rules, source: 'agent', reason };
}

async function findByModel(
  input: Case,
  model: Model,
  fallback: Finding,
  signal?: AbortSignal,
): Promise<Finding> {
  try {
    const { text, tokens, fault } = await model(buildRequest(input), signal);
    const found = fault ? undefined : parseReply(text);
    if (!found) {
      const model_error = fault ?? 'The reply held no verdict, or only a part of one.';
      return { ...fallback, model_tokens: tokens, model_error };
    }
    const current_state = found.current_state || fallback.current_state;
    return { ...found, current_state, model_tokens: tokens };
  } catch (error) {
    return { ...fallback, model_error: messageOf(error) };
  }
}
