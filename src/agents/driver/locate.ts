import {dirname} from 'node:path';
import {agentTitles} from '../../core/agent-names.ts';
import {UserError} from '../../core/problem.ts';
import {workFolder} from '../../core/snapshot.ts';
import {clip, oneLine} from '../../core/text.ts';
import {findOnPath} from '../../platform/find-executable.ts';
import {realPath} from '../../platform/folders.ts';
import {LocalSandbox, whyUnsandboxed} from '../../sandbox/local.ts';
import {runIn, withWorkspace, type Finished, type Sandbox} from '../../sandbox/sandbox.ts';
import {pickVariables} from '../shared/variables.ts';
import {startMs, type Binary, type Driver} from './driver.ts';
import {baseVariables} from './stage.ts';

export type Located = {
	readonly binary: Binary;
	readonly sandbox: LocalSandbox;
	readonly unsandboxed: string | undefined;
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

/** Finds the agent on PATH, and tries it inside bubblewrap. */
export async function locate({id, packageName, oldestVersion}: Driver, root: string): Promise<Located> {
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
	return {binary: {path, version, folders}, sandbox, unsandboxed};
}
