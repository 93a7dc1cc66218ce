export { hasCode, messageOf, UserError } from './errors.ts';
export { every, type Loop } from './every.ts';
export { decodeText, encodingOf } from './text-file.ts';
export { VERSION } from './version.ts';
