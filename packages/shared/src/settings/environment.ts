import { isDebriefSecret } from './own-secrets.ts';
import type { Env } from './settings.ts';

const BASICS = /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|XDG_CONFIG_HOME)$/;
/** Without these, `cargo` or `python3` on PATH would start another version, or none. */
const TOOLCHAINS = /^(RUSTUP_HOME|RUSTUP_TOOLCHAIN|PYENV_VERSION)$/;
const PROXIES = /^(https?|all|no)_proxy$/i;
/** A proxy that inspects TLS is no use without these. */
const CERTIFICATES = /^(NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|SSL_CERT_DIR)$/;
/** A person who has turned telemetry off for their machine means their agents too. */
const OPT_OUTS = /^(DO_NOT_TRACK|DISABLE_(TELEMETRY|ERROR_REPORTING|AUTOUPDATER|GROWTHBOOK))$/;

/** The part of the runner's environment that a child may see, with the variables under `prefixes`. */
export function agentEnvironment(env: Env, prefixes: readonly string[]): Env {
  const passed = new Set(env.DEBRIEF_PASS_ENV?.split(/[\s,]+/));
  const isAllowed = (name: string): boolean =>
    passed.has(name) ||
    [BASICS, TOOLCHAINS, PROXIES, CERTIFICATES, OPT_OUTS].some((names) => names.test(name)) ||
    prefixes.some((prefix) => name.startsWith(prefix));
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => isAllowed(name) && !isDebriefSecret(name)),
  );
}
