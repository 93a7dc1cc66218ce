// The MCP server through which Codex and Gemini ask. Usage: ask-mcp <questions file>
// Each call is appended to the file as a line of JSON, which the runner reads once the agent exits.
import { appendFile } from 'node:fs/promises';
import { VERSION } from '@debrief/shared/util';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

const questionsFile = z.string().parse(process.argv[2]);
const server = new McpServer({ name: 'debrief', version: VERSION });

server.registerTool(
  'ask_question',
  {
    description:
      'Asks the user a question. End your turn after the call: the answer comes as the next message.',
    inputSchema: {
      question: z.string().trim().min(1).describe('The whole question. It is read by itself.'),
      options: z.array(z.string()).optional().describe('Short answers to choose from.'),
    },
  },
  async (call) => {
    await appendFile(questionsFile, `${JSON.stringify(call)}\n`);
    return { content: [{ type: 'text', text: 'The question is recorded. End your turn now.' }] };
  },
);

await server.connect(new StdioServerTransport());
