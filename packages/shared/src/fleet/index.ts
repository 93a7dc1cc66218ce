export {
  agentFaults,
  type AgentOption,
  type AgentTypes,
  agentTypeSchema,
  BUILT_IN_AGENTS,
  DEFAULT_AGENT,
  type Format,
  formatSchema,
} from './agents.ts';
export {
  agentInfoSchema,
  type Hold,
  holdSchema,
  type Runner,
  runnerSchema,
} from './schema.ts';
