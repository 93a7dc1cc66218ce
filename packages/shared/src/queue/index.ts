export {
  jobsOwed,
  resendMissing,
  type RunJob,
  runJobSchema,
  runsQueue,
  SUMMARIES_QUEUE,
  summaryJobSchema,
} from './jobs.ts';
export { connectRedis, explainRefusal, probeRedis } from './redis.ts';
export { listen } from './wakeups.ts';
export { connectWorkers, startWorker } from './worker.ts';
