import type { RequestHandler } from 'express';
import helmet from 'helmet';

const OWN_FILES_ONLY = {
  'default-src': ["'self'"],
  'img-src': ["'self'", 'data:'],
  'object-src': ["'none'"],
  'base-uri': ["'none'"],
  'form-action': ["'self'"],
  'frame-ancestors': ["'none'"],
};

export const securityHeaders: RequestHandler = helmet({
  contentSecurityPolicy: { useDefaults: false, directives: OWN_FILES_ONLY },
  // With no referrer at all, browsers also blank the Origin of the page's own requests.
  referrerPolicy: { policy: 'same-origin' },
  // Whoever terminates TLS decides this for their domain.
  strictTransportSecurity: false,
  xFrameOptions: { action: 'deny' },
});

/** Bull Board styles its elements inline, and finds its files through a `<base>`. */
export const dashboardPolicy: RequestHandler = helmet.contentSecurityPolicy({
  useDefaults: false,
  directives: {
    ...OWN_FILES_ONLY,
    'style-src': ["'self'", "'unsafe-inline'"],
    'base-uri': ["'self'"],
  },
});

/** For what an agent wrote: whatever it looks like, a browser runs none of it. */
export const NO_SCRIPTS = { 'content-security-policy': "default-src 'none'; sandbox" };
