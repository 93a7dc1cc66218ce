export {
  type Job,
  jobsOwed,
  type Queues,
  resendMissing,
  runJobSchema,
  SUMMARIES_QUEUE,
  summaryJobSchema,
} from './jobs.ts';
export { listQueuesWithNeeds, runsQueue } from './names.ts';
export { connectRedis, explainRefusal, probeRedis } from './redis.ts';
export { listen } from './wakeups.ts';
export { connectWorkers, startWorker } from './worker.ts';
