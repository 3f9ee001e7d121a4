import type {Driver} from '../driver/driver.ts';
import {serve} from './loopback-api.ts';
import {setUp} from './setup.ts';

export const driver: Driver = {
	id: 'gemini',
	packageName: '@google/gemini-cli',
	oldestVersion: '0.72.0',
	skillFolders: ['.agents/skills', '.gemini/skills'],
	findsNested: false,
	shotsPerProcess: 8,
	loginAdvice: 'Set GEMINI_API_KEY, or run "gemini" once and sign in.',
	setUp,
	serve,
};
