import { writeFile } from 'node:fs/promises';
import { describeApi } from '@debrief/api/openapi';
import { ENDPOINTS } from '@debrief/api/routes/endpoints';

const file = new URL('../docs/openapi.json', import.meta.url);
await writeFile(file, `${JSON.stringify(describeApi(ENDPOINTS), null, 2)}\n`);
