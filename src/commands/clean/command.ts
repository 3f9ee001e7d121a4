import * as z from 'zod';
import {flag} from '../../core/parse-flags.ts';
import type {Definition} from '../definition.ts';

const rule = 'takes a whole number of days';
const days = z.union([z.literal(true).transform(() => 30), z.string().regex(/^\d+$/, rule).transform(Number)], rule);

export const cleanOptions = z.object({
	results: flag(
		'--results [days]',
		'also remove stored shots of setups not run for this many days (default: 30)',
		days.optional(),
	),
});

export const cleanCommand = {
	name: 'clean',
	summary: 'Remove leftover sandboxes: staged folders, and with DAYTONA_API_KEY your Daytona ones.',
	example: 'clean --results 90',
	options: cleanOptions,
	shared: ['C', 'user', 'sandbox', 'yes', 'json'],
	alsoReads: ['trust'],
	load: async () => (await import('./clean.ts')).cleanAction,
} satisfies Definition;
