// A task, split into the passages that its agent must be told. Each has an id that is the same in
// every run. Searching a stored conversation for ids shows, say, that a follow-up never reached it.
import { createHash } from 'node:crypto';
import type { Interaction } from '@debrief/shared/task';
import type { Assignment } from '../adapter.ts';

export interface Exchange {
  question: Interaction;
  /** Absent when the task was cancelled before anyone answered. */
  answer?: Interaction;
}

export interface Passage {
  id: string;
  text: string;
  exchange?: Exchange;
}

const NOT_ANSWERED = 'Nobody answered this question. Ask it again if you still need the answer.';

/** `place` tells apart passages that have the same words. */
export function passage(tag: string, body: string, place = 0): Passage {
  const digest = createHash('sha256').update(`${tag} ${place} ${body}`).digest('hex');
  const id = `debrief-${digest.slice(0, 12)}`;
  return { id, text: `<${tag} ref="${id}">\n${body}\n</${tag}>` };
}

export function passageIdsIn(texts: string[]): Set<string> {
  return new Set(texts.flatMap((text) => text.match(/debrief-[0-9a-f]{12}/g) ?? []));
}

export function tagged(tag: string, body: string): string {
  return `<${tag}>\n${body}\n</${tag}>`;
}

/** The operator's own addition to the preamble, if there is one. */
export function systemPassages(systemPrompt: string | undefined): Passage[] {
  return systemPrompt ? [passage('standing_instructions', systemPrompt)] : [];
}

export function taskPassages({ parentSummary, instructions, interactions }: Assignment): Passage[] {
  return [
    ...(parentSummary ? [passage('summary_of_previous_task', parentSummary)] : []),
    passage('task', instructions),
    ...interactions.flatMap((interaction, place) => {
      if (interaction.type === 'answer') return [];
      if (interaction.type === 'follow_up') {
        return [passage('follow_up_from_user', interaction.content, place)];
      }
      const next = interactions[place + 1];
      const answer = next?.type === 'answer' ? next : undefined;
      return [exchangePassage({ question: interaction, answer }, place)];
    }),
  ];
}

function exchangePassage(exchange: Exchange, place: number): Passage {
  const { question, answer } = exchange;
  const reply = answer ? tagged('answer_from_user', answer.content) : NOT_ANSWERED;
  const body = `${tagged('your_question', question.content)}\n${reply}`;
  return { ...passage('exchange', body, place), exchange };
}
