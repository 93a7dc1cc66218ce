import { z } from 'zod';

// zod probes for `eval` as each schema is built, which the Content-Security-Policy reports.
z.config({ jitless: true });
