import {posix} from 'node:path';
import {offlineModel} from '../../../core/arm.ts';
import {type RunConfig} from '../../../core/runner.ts';
import {quoteForShell} from '../../../core/text.ts';
import type {ProviderConfig} from '../../../project/claude-settings.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';
import {taskArguments} from './task-arguments.ts';

/** The offline model stands behind this alias, which sets the listing budget and the shape of the request. */
const offlineAlias = 'haiku';

/** Credential helpers are written for the project's folder, not for the staged copy. */
export function helperSettings({helpers}: ProviderConfig, root: string): JsonObject {
	const moved = (value: unknown): unknown =>
		typeof value === 'string' && process.platform !== 'win32' ? `cd ${quoteForShell(root)} && ${value}` : value;
	return Object.fromEntries(Object.entries(helpers).map(([key, value]) => [key, moved(value)]));
}

/** `settings` is JSON, or the path of a file when it may hold a secret. */
export function claudeArguments(
	{staging, model, turns, task}: Pick<RunConfig, 'staging' | 'model' | 'turns' | 'task'>,
	root: string,
	settings: string,
): string[] {
	return [
		...'-p --input-format stream-json --output-format stream-json --verbose'.split(' '),
		...'--include-hook-events --include-partial-messages --no-session-persistence --strict-mcp-config'.split(' '),
		...'--permission-mode dontAsk --setting-sources project'.split(' '),
		'--max-turns',
		String(turns),
		'--model',
		model === offlineModel ? offlineAlias : model,
		'--settings',
		settings,
		...staging.plugins.flatMap((folder) => ['--plugin-dir', posix.join(root, folder)]),
		...(task ? taskArguments(task, root) : []),
	];
}
