const configured = document.querySelector('meta[name="base-path"]')?.getAttribute('content') ?? '';

/**
 * What comes before each of Debrief's own paths, such as `/tools/debrief` behind a proxy. It is
 * empty for someone who goes around the proxy.
 */
export const BASE = `${location.pathname}/`.startsWith(`${configured}/`) ? configured : '';
