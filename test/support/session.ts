import {onTestFinished, vi} from 'vitest';
import {Session} from '../../src/app/session.ts';
import {readSettings} from '../../src/project/config.ts';
import {readProject, type Project} from '../../src/project/project.ts';
import {environmentFor, type EnvironmentOptions} from './environment.ts';
import type {Scratch} from './scratch.ts';
import type {ScriptedModel} from './scripted-model.ts';

/** Gives this process a child's explicit environment until the test ends. */
export function enterEnvironment(scratch: Scratch, model: ScriptedModel, options?: EnvironmentOptions): void {
	const env = environmentFor(scratch, model, options);
	for (const name of new Set([...Object.keys(process.env), ...Object.keys(env)])) vi.stubEnv(name, env[name]);
	onTestFinished(() => void vi.unstubAllEnvs());
}

/** The engine in this process, for what no single command can show. `read` takes up the project's files anew. */
export async function openRig(
	scratch: Scratch,
	model: ScriptedModel,
	options?: EnvironmentOptions,
): Promise<{rig: Session; read: () => Project}> {
	enterEnvironment(scratch, model, options);
	const settings = readSettings(scratch.project, {});
	const read = (): Project =>
		readProject({root: scratch.project, user: false, hookFiles: [], cases: [], hooks: [settings.hook]});
	const rig = await Session.open(read(), settings, {patient: false, warn: () => {}});
	onTestFinished(() => rig.close());
	return {rig, read};
}
