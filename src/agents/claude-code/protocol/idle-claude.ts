import {posix} from 'node:path';
import {workFolder} from '../../../core/snapshot.ts';
import type {StagedFile} from '../../../core/staging.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';
import {withWorkspace} from '../../../sandbox/run-once.ts';
import type {Command, Sandbox} from '../../../sandbox/sandbox.ts';
import {generatedJson} from '../../staged-files.ts';
import {refuseMessages} from '../staging/guard.ts';
import {userConfigFolder} from '../staging/user-config.ts';
import {ClaudeProcess} from './claude-process.ts';

export type IdleCommand = Omit<Command, 'args' | 'folder' | 'onLine'> & {
	/** From `readUserConfig`. */
	readonly files: readonly StagedFile[];
	readonly settings?: JsonObject;
	readonly sources?: string;
};

const flags = [
	...'-p --input-format stream-json --output-format stream-json --verbose --strict-mcp-config'.split(' '),
	'--no-session-persistence',
	'--settings',
];

/** Starts a `claude` in an empty folder, to ask it about its setup. It is given no prompt. */
export function withIdleClaude<T>(
	sandbox: Sandbox,
	{files, settings, sources = 'project', env, ...command}: IdleCommand,
	ask: (claude: ClaudeProcess) => Promise<T>,
): Promise<T> {
	return withWorkspace(sandbox, async (stage) => {
		await stage.put([...files, generatedJson('idle.json', {...settings, ...refuseMessages, disableAllHooks: true})]);
		const args = [...flags, posix.join(stage.root, 'idle.json'), '--setting-sources', sources];
		const own = {...env, CLAUDE_CONFIG_DIR: posix.join(stage.root, userConfigFolder)};
		return ask(new ClaudeProcess(stage, {...command, args, env: own, folder: workFolder}, {isLogged: false}));
	});
}
