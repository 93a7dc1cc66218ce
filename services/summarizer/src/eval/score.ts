import { type Brief, type Verdict, verdictOf } from '@debrief/shared/task';
import { createReader } from '@debrief/transcript';
import { Semaphore } from 'async-mutex';
import { type Case, judge } from '../judge.ts';
import type { Model } from '../models/model.ts';
import { buildRequest, type ReplyKey } from '../prompt.ts';
import type { Sample } from './samples.ts';

const CALLS_AT_ONCE = 4;

export interface Scored {
  sample: Sample;
  brief: Brief;
  verdict: Verdict;
}

/** Judges each ending as the summarizer would. `omit` drops a key from the model's prompt. */
export function score(samples: Sample[], model?: Model, omit?: ReplyKey): Promise<Scored[]> {
  const slots = new Semaphore(CALLS_AT_ONCE);
  const scoreOne = async (sample: Sample): Promise<Scored> => {
    const input = toCase(sample);
    const ask = model && (() => model(buildRequest(input, omit)));
    const brief = await judge(input, { model: ask, always: true });
    return { sample, brief, verdict: verdictOf(brief) };
  };
  return Promise.all(samples.map((sample) => slots.runExclusive(() => scoreOne(sample))));
}

function toCase({ instructions, finalText }: Sample): Case {
  const reader = createReader('text');
  reader.push(Buffer.from(finalText));
  return {
    instructions,
    interactions: [],
    reading: reader.finish(),
    ending: { outcome: 'completed' },
    evidence: {},
  };
}
