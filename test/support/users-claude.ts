import {execa} from 'execa';
import {environmentFor, type EnvironmentOptions} from './environment.ts';
import type {Scratch} from './scratch.ts';
import type {ScriptedModel} from './scripted-model.ts';

/** What the user's own `claude -p` answers, with the scratch home as it is. */
export async function askUsersClaude(
	claude: string,
	scratch: Scratch,
	model: ScriptedModel,
	options: EnvironmentOptions,
) {
	const env = environmentFor(scratch, model, options);
	const flags = ['-p', 'The user asks', '--no-session-persistence'];
	const {all} = await execa(claude, flags, {
		cwd: scratch.top,
		env,
		extendEnv: false,
		stdin: 'ignore',
		all: true,
		reject: false,
	});
	return all;
}
