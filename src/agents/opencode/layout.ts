// The files beside the staged project. Only the home of real shots leads to the user's logins.
import {existsSync, readFileSync} from 'node:fs';
import {join} from 'node:path';
import type {StagedFile} from '../../core/staging.ts';
import {homeFolder} from '../../platform/environment.ts';
import {readIfThere} from '../../project/edit/write-file.ts';
import {generatedFile, generatedJson, linkedFile} from '../staged-files.ts';
import {clouds, type Credentials} from './credentials.ts';
import {loopbackScript, pluginScript} from './scripts.ts';
import {userFolder, type UserConfig} from './user-config.ts';

export const places = {
	plugin: 'opencode/plugin.mjs',
	loopback: 'opencode/loopback.mjs',
	config: 'opencode/config',
	state: 'opencode/state',
	freeHome: 'opencode/free-home',
	loginHome: 'opencode/home',
} as const;

// OpenCode writes a refreshed login in place, so it reaches the user's file through the link.
function linkTo(target: string, inHome: string): StagedFile[] {
	return existsSync(target) ? [linkedFile(`${places.loginHome}/${inHome}`, target)] : [];
}

export function filesFor({agentName, agentFile}: UserConfig, {loginFile}: Credentials): StagedFile[] {
	const config = `${places.config}/opencode`;
	const recent = readIfThere(join(userFolder('XDG_STATE_HOME', '.local', 'state'), 'model.json'));
	return [
		generatedFile(places.plugin, pluginScript),
		generatedFile(places.loopback, loopbackScript),
		// OpenCode installs this package into its config folder unless it seems to be there. The plugin does not need it.
		generatedJson(`${config}/package-lock.json`, {packages: {'': {dependencies: {'@opencode-ai/plugin': '*'}}}}),
		generatedFile(`${config}/node_modules/.keep`, ''),
		// Without ripgrep it downloads one, to index files for its screen and for tools, neither of which a shot has.
		...[places.freeHome, places.loginHome].map((home) => ({
			...generatedFile(
				`${home}/.cache/opencode/bin/${process.platform === 'win32' ? 'rg.exe' : 'rg'}`,
				'#!/bin/sh\nexit 1\n',
			),
			executable: true,
		})),
		...(agentFile === undefined ? [] : [generatedFile(`${config}/agent/${agentName}.md`, readFileSync(agentFile))]),
		// The models that were last picked. The probe shows which one counts, so the others stay out of the fingerprint.
		...(recent ? [{...generatedFile(`${places.state}/opencode/model.json`, recent), hash: 'recent models'}] : []),
		...linkTo(loginFile, '.local/share/opencode/auth.json'),
		...clouds.flatMap(({folder}) => linkTo(join(homeFolder(), folder), folder)),
	];
}
