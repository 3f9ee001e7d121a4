import type {Driver} from '../driver/driver.ts';
import {serve} from './loopback.ts';
import {setUp} from './setup.ts';

export const driver: Driver = {
	id: 'codex',
	packageName: '@openai/codex',
	oldestVersion: '0.172.0',
	skillFolders: ['.agents/skills', '.codex/skills'],
	findsNested: true,
	shotsPerProcess: 16,
	loginAdvice:
		'Run "codex login", or set CODEX_API_KEY or the variable that your provider\'s env_key names. A login in the system keyring cannot be used: set cli_auth_credentials_store = "file" in config.toml, and log in again.',
	setUp,
	serve,
};
