// What an API last saw in Redis. It is copied here so that placing a task never waits on Redis.
import type { Store } from './connect.ts';
import type { QueueSurvey } from './schemas/collections.ts';

export type { QueueSurvey };

const KEY = { _id: 'latest' };

export async function getQueueSurvey(store: Store): Promise<QueueSurvey | undefined> {
  return (await store.persist(() => store.queue_survey.findOne(KEY))) ?? undefined;
}

export async function saveQueueSurvey(store: Store, survey: QueueSurvey): Promise<void> {
  await store.persist(() => store.queue_survey.replaceOne(KEY, survey, { upsert: true }));
}
