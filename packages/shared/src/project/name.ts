import { z } from 'zod';

/** Of a project or a token. It goes in a path, and a colon would let a token pass for `forge:ann`. */
export const nameSchema = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.@-]{0,63}$/,
    'must be 1 to 64 letters, digits, dots, dashes, underscores or @, and start with a letter or digit',
  );
