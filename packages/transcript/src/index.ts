export { type ActivityDecoder, createActivityDecoder } from './activity.ts';
export { UNKNOWN_TIME } from './dialogue.ts';
export { evidenceIn } from './evidence.ts';
export { toFailure } from './failure.ts';
export { type LogFile, readLogFile } from './file/read-file.ts';
export { isFields } from './json.ts';
export { forEachLine, LineFramer } from './lines.ts';
export { createReader, type Reader } from './read.ts';
export type { AgentEvent, Reading } from './reading.ts';
