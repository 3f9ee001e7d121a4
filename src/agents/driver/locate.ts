import {dirname} from 'node:path';
import {agentTitles} from '../../core/agent-names.ts';
import {UserError} from '../../core/problem.ts';
import {workFolder} from '../../core/snapshot.ts';
import {clip, oneLine} from '../../core/text.ts';
import {findOnPath} from '../../platform/find-executable.ts';
import {realPath} from '../../platform/folders.ts';
import {localSandbox, whyUnsandboxed, type Trial} from '../../sandbox/local.ts';
import {runIn, withWorkspace, type Sandbox} from '../../sandbox/sandbox.ts';
import type {Binary, Driver} from './driver.ts';
import {baseVariables, pickVariables} from './stage.ts';

export type Located = {readonly binary: Binary; readonly sandbox: Sandbox; readonly unsandboxed: string | undefined};

// A version manager's shim finds its programs through these. The scratch home would hide them.
const shimVariables = /^(?:VOLTA_HOME|ASDF_\w+|MISE_\w+|NVM_DIR|FNM_\w+)$/;

function isOlder(version: string, other: string): boolean {
	return version.localeCompare(other, 'en', {numeric: true}) < 0;
}

/** Asks for the version with a scratch home, in which these programs make their folders. */
function askVersion(sandbox: Sandbox, program: string, folders: readonly string[], timeoutMs: number): Promise<Trial> {
	return withWorkspace(sandbox, (workspace) => {
		const shims = pickVariables((name) => shimVariables.test(name));
		const env = {...baseVariables(), ...shims, HOME: `${workspace.root}/${workFolder}`};
		return runIn(workspace, {program, args: ['--version'], env, mounts: {readOnly: folders, writable: []}}, timeoutMs);
	});
}

/** Finds the agent on PATH, and tries it inside bubblewrap. */
export async function locate(
	{id, packageName, oldestVersion}: Driver,
	root: string,
	timeoutMs: number,
): Promise<Located> {
	const fail = (message: string, tag = ''): UserError =>
		new UserError(`${agentTitles[id]} ${message} "npm install -g ${packageName}${tag}".`, {code: 'AGENT_NOT_FOUND'});
	const [path] = findOnPath(id);
	if (path === undefined) throw fail(`was not found: there is no "${id}" on PATH. Install it with`);
	// A package's program may be in another package beside it.
	const folders = [/^.*?[/\\]node_modules(?=[/\\])/.exec(realPath(path))?.[0] ?? dirname(realPath(path))];

	const sandboxed = localSandbox(root);
	const inside = process.platform === 'linux' ? await askVersion(sandboxed, path, folders, timeoutMs) : undefined;
	const unsandboxed = await whyUnsandboxed(sandboxed, id, inside, timeoutMs);
	const sandbox = localSandbox(root, unsandboxed);
	const trial = inside?.ok ? inside : await askVersion(sandbox, path, folders, timeoutMs);
	const version = /\d+\.\d+\.\d+\S*/.exec(trial.stdout)?.[0];
	if (!trial.ok || version === undefined)
		throw fail(`at ${path} does not start (${clip(oneLine(trial.stderr) || trial.how, 200)}). Install it again with`);
	if (isOlder(version, oldestVersion))
		throw fail(`${version} is too old: skillwatch needs ${oldestVersion} or later. Update it with`, '@latest');
	return {binary: {path, version, folders}, sandbox, unsandboxed};
}
