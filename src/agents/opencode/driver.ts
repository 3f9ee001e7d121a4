import type {Driver} from '../driver/driver.ts';
import {serve} from './loopback.ts';
import {setUp} from './setup.ts';

export const driver: Driver = {
	id: 'opencode',
	packageName: 'opencode-ai',
	oldestVersion: '1.19.5',
	skillFolders: ['.agents/skills', '.claude/skills', '.opencode/skills', '.opencode/skill'],
	findsNested: true,
	// A process holds about 500 MB, and its sessions do not affect each other.
	shotsPerProcess: 32,
	loginAdvice: 'Run "opencode auth login", or set the key of a provider, such as ANTHROPIC_API_KEY.',
	setUp,
	serve,
};
