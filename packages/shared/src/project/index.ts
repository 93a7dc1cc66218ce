export {
  hasRole,
  inScope,
  MEMBER_TASK_FIELDS,
  type Role,
  roleSchema,
  type Scope,
} from './access.ts';
export { agentOver, publicProject, withDefaults } from './defaults.ts';
export {
  type Admission,
  freeBudget,
  freeSeats,
  hasLimits,
  type Limits,
  nextSeat,
  shareOfBudget,
} from './limits.ts';
export { nameSchema } from './name.ts';
export {
  createTokenSchema,
  newTokenSchema,
  type Project,
  projectSchema,
  putProjectSchema,
  type Schedule,
  tokenSchema,
} from './schema.ts';
export { DEFAULT_FIELDS, type TaskRequest, taskRequestSchema } from './unset.ts';
export { usageGroupSchema, usageQuerySchema, usageRowSchema } from './usage.ts';
