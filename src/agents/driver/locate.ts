import {dirname} from 'node:path';
import {agentTitles} from '../../core/agent-names.ts';
import {UserError} from '../../core/problem.ts';
import type {Settings} from '../../core/settings.ts';
import {workFolder} from '../../core/snapshot.ts';
import {clip, oneLine} from '../../core/text.ts';
import {findOnPath} from '../../platform/find-executable.ts';
import {realPath} from '../../platform/folders.ts';
import {LocalSandbox, whyUnsandboxed} from '../../sandbox/local.ts';
import {runIn, withWorkspace, type Finished, type Sandbox} from '../../sandbox/sandbox.ts';
import {LoopbackServer} from '../shared/loopback-server.ts';
import {pickVariables} from '../shared/variables.ts';
import {startMs, type Driver, type Setup, type SetupContext} from './driver.ts';
import {baseVariables} from './stage.ts';

/** An agent as it was found at launch. */
export type Installed = SetupContext & {
	readonly driver: Driver;
	readonly setup: Setup;
	readonly settings: Settings;
	readonly unsandboxed: string | undefined;
	readonly loopback: LoopbackServer;
};

// A version manager's shim finds its programs through these. The scratch home would hide them.
const shimVariables = /^(?:VOLTA_HOME|ASDF_\w+|MISE_\w+|NVM_DIR|FNM_\w+)$/;

/** Asks for the version with a scratch home, in which these programs make their folders. */
function askVersion(sandbox: Sandbox, program: string, folders: readonly string[]): Promise<Finished> {
	return withWorkspace(sandbox, (workspace) => {
		const shims = pickVariables((name) => shimVariables.test(name));
		const env = {...baseVariables(), ...shims, HOME: `${workspace.root}/${workFolder}`};
		return runIn(workspace, {program, args: ['--version'], env, mounts: {readOnly: folders}}, startMs);
	});
}

/** Finds the agent on PATH, tries it inside bubblewrap, and reads the user's setup of it. */
export async function locate(driver: Driver, root: string, settings: Settings): Promise<Installed> {
	const {id, packageName, oldestVersion} = driver;
	const fail = (message: string, tag = ''): UserError =>
		new UserError(`${agentTitles[id]} ${message} "npm install -g ${packageName}${tag}".`, {code: 'AGENT_NOT_FOUND'});
	const [path] = findOnPath(id);
	if (path === undefined) throw fail(`was not found: there is no "${id}" on PATH. Install it with`);
	// A package's program may be in another package beside it.
	const folders = [/^.*?[/\\]node_modules(?=[/\\])/.exec(realPath(path))?.[0] ?? dirname(realPath(path))];

	const sandboxed = new LocalSandbox(root, true);
	const inside = process.platform === 'linux' ? await askVersion(sandboxed, path, folders) : undefined;
	const unsandboxed = await whyUnsandboxed(sandboxed, id, inside, startMs);
	const sandbox = new LocalSandbox(root, !unsandboxed);
	const trial = inside?.ok ? inside : await askVersion(sandbox, path, folders);
	const version = /\d+\.\d+\.\d+\S*/.exec(trial.stdout)?.[0];
	if (!trial.ok || version === undefined)
		throw fail(`at ${path} does not start (${clip(oneLine(trial.stderr) || trial.how, 200)}). Install it again with`);
	const isOld = version.localeCompare(oldestVersion, 'en', {numeric: true}) < 0;
	if (isOld) throw fail(`${version} is too old: skillwatch needs ${oldestVersion} or later. Update it with`, '@latest');
	const context = {binary: {path, version, folders}, root, sandbox, passEnv: settings.passEnv};
	const setup = await driver.setUp(context);
	return {...context, driver, setup, settings, unsandboxed, loopback: await LoopbackServer.start()};
}
