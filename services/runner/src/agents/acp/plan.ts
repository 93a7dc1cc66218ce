import { z } from 'zod';

const argv = z.tuple([z.string()], z.string());

/** What the adapter tells the bridge, as JSON on its stdin. */
export const planSchema = z.object({
  command: argv,
  prompt: z.string(),
  model: z.string().optional(),
  secrets: z.array(z.string()),
  /** The MCP server through which the agent asks. */
  askServer: z.object({ command: z.string(), args: z.array(z.string()) }),
  /** The command that installs a stored conversation, which is then loaded. */
  resume: z.object({ sessionId: z.string(), command: argv }).optional(),
  /** The command that prints a conversation as JSON, given its id. Its totals replace the turn's tokens. */
  save: z.object({ command: argv, file: z.string() }).optional(),
});
export type Plan = z.infer<typeof planSchema>;
