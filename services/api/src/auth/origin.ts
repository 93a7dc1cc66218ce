import type { Request } from 'express';

/**
 * SameSite counts another port or subdomain as the same site, so a cookie needs this check too.
 * Browsers send `Sec-Fetch-Site` only over HTTPS and to loopback; elsewhere the origin tells.
 */
export function isFromOwnOrigin(req: Request, publicUrl: string): boolean {
  const site = req.get('sec-fetch-site');
  if (site !== undefined) return site === 'same-origin' || site === 'none';

  // A browser sends neither only for a plain GET, whose reply no other page can read.
  const source = req.get('origin') ?? req.get('referer');
  if (source === undefined) return true;
  if (!URL.canParse(source)) return false;
  const { origin, host } = new URL(source);
  const own = new URL(publicUrl);
  return host === own.host ? origin === own.origin : host === req.get('host');
}
