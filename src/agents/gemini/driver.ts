import type {Driver} from '../driver/driver.ts';
import {serve} from './loopback-api.ts';
import {setUp} from './setup.ts';

export const driver: Driver = {
	id: 'gemini',
	packageName: '@google/gemini-cli',
	oldestVersion: '0.61.0',
	skillFolders: ['.agents/skills', '.gemini/skills'],
	findsNested: false,
	// A process has one thread, and a shot needs a quarter of a second of it.
	shotsPerProcess: 4,
	loginAdvice: 'Set GEMINI_API_KEY, or run "gemini" once and sign in.',
	setUp,
	serve,
};
