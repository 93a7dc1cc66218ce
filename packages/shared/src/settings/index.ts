export { agentEnvironment } from './environment.ts';
export {
  type Env,
  homeSetting,
  numberSetting,
  parseSettings,
  type ServiceSettings,
  serviceSettings,
} from './settings.ts';
