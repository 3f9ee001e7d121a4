import {dirname, join} from 'node:path';
import * as z from 'zod';
import {fromFormat1Path, toFormat1Path} from '../core/format-1.ts';
import type {ProviderSettings} from '../core/runner.ts';
import {claudeFolder} from '../platform/folders.ts';
import type {Disk} from './files/disk.ts';
import {asObject, readJson, type JsonObject} from './files/json-file.ts';

// A Claude Code project keeps its skills and hooks in `.claude`, and its hook commands name files by that path.
// Format 1 of the store spells them in the same way, after "project/".

/** The logical path for a path relative to the project, such as `config/hooks/a.sh` for `.claude/hooks/a.sh`. */
export function toLogicalPath(projectPath: string): string {
	return fromFormat1Path(`project/${projectPath}`);
}

/** The reverse of `toLogicalPath`. A plugin's files are outside the project, so for them it is undefined. */
export function toProjectPath(path: string): string | undefined {
	return /^project\/(.*)/s.exec(toFormat1Path(path))?.[1];
}

export type SettingsFile = {readonly path: string; readonly values: JsonObject};

export const listingKeys = [
	'skillListingMaxDescChars',
	'skillListingBudgetFraction',
	'skillOverrides',
	'disableBundledSkills',
	'effortLevel',
] as const;
const preferenceKeys = [
	'permissions',
	'disableAutoMode',
	'effortLevel',
	'modelSettings',
	'maxEffortLevel',
	'alwaysThinkingEnabled',
];
const helperKeys = [
	'apiKeyHelper',
	'awsAuthRefresh',
	'awsCredentialExport',
	'gcpAuthRefresh',
	'proxyAuthHelper',
	'modelOverrides',
];
/** The names of the settings whose text is a command. */
export const commandSetting = /(?:Helper|AuthRefresh|CredentialExport|Wrapper)$/;
const envSchema = z.record(z.string(), z.coerce.string()).catch({});

export function pickKeys(values: JsonObject, keys: readonly string[]): JsonObject {
	return Object.fromEntries(keys.filter((key) => values[key] !== undefined).map((key) => [key, values[key]]));
}

function readAll(disk: Disk, paths: readonly string[]): SettingsFile[] {
	return paths.flatMap((path) => {
		const values = readJson(disk, path);
		return values ? {path, values} : [];
	});
}

export function readUserSettings(disk: Disk): SettingsFile[] {
	return readAll(disk, [join(claudeFolder(), 'settings.json')]);
}

export function readProjectSettings(disk: Disk): SettingsFile[] {
	const folder = join(disk.root, '.claude');
	if (folder === claudeFolder()) return [];
	return readAll(disk, [join(folder, 'settings.json'), join(folder, 'settings.local.json')]);
}

export function mergeSettings(layers: readonly JsonObject[]): JsonObject {
	const merged: JsonObject = {};
	for (const [key, value] of layers.flatMap((layer) => Object.entries(layer))) {
		merged[key] = asObject(value) ? {...asObject(merged[key]), ...asObject(value)} : value;
	}
	return merged;
}

export function mergeFiles(files: readonly {readonly values: JsonObject}[]): JsonObject {
	return mergeSettings(files.map(({values}) => values));
}

export function providerConfigOf(user: readonly SettingsFile[], project: readonly SettingsFile[]): ProviderSettings {
	const merged = mergeFiles([...user, ...project]);
	const personal = [...user, ...project].filter(({path}) => dirname(path) === claudeFolder());
	return {
		env: envSchema.parse(merged.env),
		projectNames: project.flatMap((file) => Object.keys(envSchema.parse(file.values.env))),
		helpers: pickKeys(merged, helperKeys),
		preferences: mergeSettings(personal.map(({values}) => pickKeys(values, preferenceKeys))),
		model: z.string().safeParse(merged.model).data,
	};
}
