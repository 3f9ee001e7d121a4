import * as z from 'zod';
import {flag} from '../../core/parse-flags.ts';
import type {Definition} from '../definition.ts';

export const skillsInstallCommand = {
	name: 'skills install',
	summary: "Copy skill-tune and skill-eval into the project's .claude/skills, or your own (--user).",
	example: 'skills install --user',
	options: z.object({force: flag('--force', 'also replace a copy that you have edited')}),
	shared: ['C', 'user', 'yes', 'json'],
	// --plugin is refused.
	alsoReads: ['trust', 'plugin'],
	load: async () => (await import('./install.ts')).installAction,
} satisfies Definition;
