export {
  agentFaults,
  type AgentOption,
  agentOptionSchema,
  type AgentTypes,
  agentTypeSchema,
  BUILT_IN_AGENTS,
  DEFAULT_AGENT,
  type Format,
  formatSchema,
  reviewerFaults,
} from './agents.ts';
export {
  agentInfoSchema,
  type Hold,
  holdSchema,
  holdScopeQuerySchema,
  type Pause,
  pauseRequestSchema,
  pauseStateSchema,
  type Runner,
  runnerSchema,
  summarizersSchema,
} from './schema.ts';
export { awaitsSlot, explainBusySlots, labelOfError } from './waiting.ts';
export { modelName, stops } from './choice.ts';
