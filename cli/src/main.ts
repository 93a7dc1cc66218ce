import { VERSION } from '@debrief/shared/version';
import { Command } from 'commander';

await new Command('debrief').version(VERSION).parseAsync();
