export { agentEnvironment } from './environment.ts';
export { forgeTokensIn, landingSettings } from './forge-tokens.ts';
export {
  type Env,
  homeSetting,
  listSetting,
  numberSetting,
  parseSettings,
  serviceSettings,
} from './settings.ts';
export { isDebriefSecret } from './own-secrets.ts';
