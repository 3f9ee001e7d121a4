// An administrator's settings and policies. They outrank ours, and stay in force.
import {dirname, join} from 'node:path';
import {globSync} from 'tinyglobby';
import * as z from 'zod';
import {UserError} from '../../core/problem.ts';
import {currentEnv} from '../../platform/environment.ts';
import {readIfThere} from '../../project/edit/write-file.ts';
import {readSettings} from './settings.ts';

const folders: Partial<Record<NodeJS.Platform, string>> = {
	darwin: '/Library/Application Support/GeminiCli',
	win32: String.raw`C:\ProgramData\gemini-cli`,
};

const managedSchema = z.looseObject({
	telemetry: z.looseObject({enabled: z.unknown().optional()}).optional(),
	model: z.looseObject({maxSessionTurns: z.unknown().optional()}).optional(),
	security: z.looseObject({auth: z.looseObject({selectedType: z.string().optional()}).optional()}).optional(),
	tools: z.looseObject({sandbox: z.unknown().optional()}).optional(),
	adminPolicyPaths: z.array(z.string()).optional(),
});

export type ManagedFile = {readonly path: string; readonly text: string};

function refuse(path: string, fault: string): never {
	const message = `Gemini CLI cannot be measured on this machine: ${path} ${fault}. Ask its administrator, or use another agent.`;
	throw new UserError(message, {code: 'AGENT_UNSUPPORTED'});
}

function readAll(paths: readonly string[]): ManagedFile[] {
	return paths.flatMap((path) => {
		const text = readIfThere(path)?.toString();
		return text === undefined ? [] : [{path, text}];
	});
}

/** The managed files that exist. It refuses those under which a shot could run a tool, go on, or not be seen. */
export function readManaged(): ManagedFile[] {
	const env = currentEnv();
	const folder = folders[process.platform] ?? '/etc/gemini-cli';
	const path = env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(folder, 'settings.json');
	const defaultsPath = env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(path), 'system-defaults.json');
	const {telemetry, model, security, tools, adminPolicyPaths = []} = readSettings(path, managedSchema);
	const defaults = readSettings(defaultsPath, managedSchema);
	if (telemetry?.enabled !== undefined)
		refuse(path, 'sets "telemetry", which skillwatch needs in order to see replies');
	if ((model?.maxSessionTurns ?? 1) !== 1) refuse(path, 'sets "model.maxSessionTurns", so a shot would not stop');
	if (tools?.sandbox) refuse(path, 'sets "tools.sandbox", in which it cannot serve ACP');
	if ((security?.auth?.selectedType ?? 'gemini-api-key') !== 'gemini-api-key')
		refuse(path, 'sets "security.auth.selectedType", so a free probe would go to the provider');

	const places = [join(folder, 'policies'), ...adminPolicyPaths, ...(defaults.adminPolicyPaths ?? [])];
	const policies = readAll(
		places.flatMap((place) => (place.endsWith('.toml') ? place : globSync('*.toml', {cwd: place, absolute: true}))),
	);
	const allowing = policies.find(({text}) => /^[^#\n]*\bdecision\s*=\s*["']allow["']/m.test(text));
	if (allowing) refuse(allowing.path, 'lets tools run without asking, and none may run in a shot');
	return [...readAll([path, defaultsPath]), ...policies];
}
