import {onTestFinished, vi} from 'vitest';
import type {Agent} from '../../src/agents/agent.ts';
import {readSettings} from '../../src/project/config.ts';
import {readProject, type Project} from '../../src/project/project.ts';
import {Session} from '../../src/session/session.ts';
import {environmentFor, type EnvironmentOptions} from './environment.ts';
import type {Scratch} from './scratch.ts';
import type {ScriptedModel} from './scripted-model.ts';

/** Gives this process a child's explicit environment until the test ends. */
export function enterEnvironment(scratch: Scratch, model: ScriptedModel, options?: EnvironmentOptions): void {
	const env = environmentFor(scratch, model, options);
	for (const name of new Set([...Object.keys(process.env), ...Object.keys(env)])) vi.stubEnv(name, env[name]);
	onTestFinished(() => void vi.unstubAllEnvs());
}

/** The engine in this process, for what no single command can show. `read` reads the project's files again. */
export async function openSession(
	scratch: Scratch,
	model: ScriptedModel,
	options?: EnvironmentOptions & {agent?: Agent},
): Promise<{session: Session; read: () => Project}> {
	enterEnvironment(scratch, model, options);
	const settings = readSettings(scratch.project, {});
	const read = (): Project =>
		readProject({root: scratch.project, user: false, hookFiles: [], cases: [], hooks: [settings.hook]});
	const session = await Session.open(read(), settings, {watching: false, onMessage() {}, agent: options?.agent});
	onTestFinished(() => session.close());
	return {session, read};
}
