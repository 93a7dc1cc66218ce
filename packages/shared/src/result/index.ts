export { findMisfit, findSchemaFault } from './check.ts';
export { indexSchema, RESULT_LIMITS, type ResultIndex, resultSchema } from './schema.ts';
