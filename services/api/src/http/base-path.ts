// Behind a proxy, DEBRIEF_URL may end in a path such as /tools/debrief.
import type { RequestHandler } from 'express';

/** With such a base, a request that the proxy has already shortened would be shortened again. */
const OWN_PATHS = /^\/(api|admin|assets|tasks)(\/|$)/;

/** Empty when Debrief is at the root. */
export function basePathOf(publicUrl: string): string {
  return new URL(publicUrl).pathname.replace(/\/$/, '');
}

/** Some proxies take the base off a request's path, and some pass it on. Both work. */
export function stripBasePath(publicUrl: string): RequestHandler {
  const base = basePathOf(publicUrl);
  const applies = base !== '' && !OWN_PATHS.test(base);
  return (req, _res, next) => {
    if (applies && `${req.path}/`.startsWith(`${base}/`)) {
      req.url = req.url.slice(base.length).replace(/^\/?/, '/');
    }
    next();
  };
}
