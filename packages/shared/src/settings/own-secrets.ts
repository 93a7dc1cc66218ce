const DEBRIEF_SECRETS =
  /^(MONGODB_URL|REDIS_URL|DEBRIEF_(TOKEN|FORGE_TOKENS|MODEL_KEY|NOTIFY_URL|WEBHOOK_\w+))$/;

/** These stay behind even when `DEBRIEF_PASS_ENV` or a project's `secrets` names them. */
export function isDebriefSecret(name: string): boolean {
  return DEBRIEF_SECRETS.test(name);
}
