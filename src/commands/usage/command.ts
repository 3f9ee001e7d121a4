import * as z from 'zod';
import {flag, onOrOff} from '../../core/parse-flags.ts';
import type {Definition} from '../definition.ts';

export const usageCommand = {
	name: 'usage',
	summary: 'Count how your own Claude Code sessions used each skill. It is free, and sends nothing.',
	example: 'usage --no-headless',
	options: z.object({
		review: flag('--review', 'review the listed prompts, and keep some as cases'),
		headless: flag('--no-headless', 'leave out sessions of "claude -p" and the SDK', onOrOff.optional()),
	}),
	shared: ['C', 'user', 'plugin', 'skill', 'json'],
	alsoReads: ['agent'],
	load: async () => (await import('./usage.ts')).usageAction,
} satisfies Definition;
