export { advance, advanceIfUnchanged, advanceOutline, submit } from './advance.ts';
export { atMost } from './at-most.ts';
export { type Backend, connectBackend } from './backend.ts';
export { type CounterName, type Labels, readTotals, RUN_BUCKETS } from './counters.ts';
export { createLogger, type Logger, type Service } from './service.ts';
