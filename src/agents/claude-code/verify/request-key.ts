import {join, posix} from 'node:path';
import {hashBytes} from '../../../core/hash.ts';
import {textsOf, type ModelRequest} from '../protocol/model-request.ts';
import {homeFolder} from '../../../platform/environment.ts';
import {claudeFolder} from '../../../platform/folders.ts';
import {userConfigFolder} from '../staging/user-config.ts';

/** A value as JSON, without the date, the kernel's version and our own paths. */
export function portableJson(value: unknown, stageRoot: string): string {
	// Longest first, since one path may begin with another.
	const userConfig = [posix.join(stageRoot, userConfigFolder), join(stageRoot, userConfigFolder)];
	const places = [stageRoot, stageRoot.replaceAll(/[^a-zA-Z\d]/g, '-'), ...userConfig, claudeFolder(), homeFolder()]
		.filter((path) => path.length > 1)
		.sort((a, b) => b.length - a.length);
	const text = places.reduce(
		(all, path) => all.replaceAll(JSON.stringify(path).slice(1, -1), '~'),
		JSON.stringify(value),
	);
	// Plan mode names a file at random, in a folder that may be the process's own.
	const planFile = /~(?:[/\\]+config)?(?:[/\\]+processes[/\\]+[\da-f-]{36})?[/\\]+plans[/\\]+[\w-]+\.md/g;
	return text
		.replaceAll(/(Today's date is )[\d/-]+|( - OS Version: )[^\\]*/g, '$1$2')
		.replaceAll(planFile, '~/plan.md');
}

/** The system prompt, without the billing line. */
export function instructionsOf({system}: ModelRequest): string[] {
	return textsOf(system).filter((text) => !text.startsWith('x-anthropic-billing-header'));
}

/** A hash of a request, without what differs between two new processes. It is stored, so it must not change. */
export function requestKey(request: ModelRequest, stageRoot: string): string {
	// In auto mode, `safeguards` describes the process to a classifier. The model does not see it.
	const {metadata: _metadata, system: _system, safeguards: _safeguards, ...rest} = request;
	return hashBytes(portableJson([instructionsOf(request), rest], stageRoot));
}
