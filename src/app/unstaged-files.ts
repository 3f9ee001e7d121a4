// A hook that does not find a file often prints nothing and exits 0. Only a run with that file shows the difference.
import {join} from 'node:path';
import {globSync} from 'tinyglobby';
import type {Arm} from '../core/arm.ts';
import {hashOf} from '../core/hash.ts';
import {bareName} from '../core/names.ts';
import {workFolder} from '../core/snapshot.ts';
import type {StagedFile} from '../core/staging.ts';
import {hooksReadFiles} from '../engine/hook-inputs.ts';
import {Disk, statOf} from '../project/files/disk.ts';
import type {Session} from './session.ts';

const limits = {prompts: 3, files: 2000, depth: 6, bytes: 256_000};
// Secrets and packages, and what the agent itself would load.
const ignore = [
	'**/{.git,.skillwatch,node_modules,.venv,venv}',
	'**/{.env,.env.*,.npmrc,*.pem,.mcp.json}',
	'.claude/{skills,commands,agents,worktrees,settings.json,settings.local.json}',
	'{cases,skillwatch.yaml,skillwatch.yml}',
];

/** The project's files that are not in the copy, the nearest to the root first. */
function unstagedNames(root: string, {staging}: Arm): string[] {
	const staged = new Set(staging.files.map(({path}) => path));
	const depthOf = (name: string): number => (name.startsWith('.claude/') ? 0 : name.split('/').length);
	return globSync('**', {cwd: root, dot: true, deep: limits.depth, followSymbolicLinks: false, ignore})
		.filter((name) => !staged.has(`${workFolder}/${name}`))
		.sort((a, b) => depthOf(a) - depthOf(b) || a.localeCompare(b))
		.slice(0, limits.files)
		.filter((name) => (statOf(join(root, name))?.size ?? 0) <= limits.bytes);
}

function withFiles(arm: Arm, disk: Disk, names: readonly string[]): Arm {
	const files = names.flatMap((name): StagedFile[] => {
		const file = disk.load(join(disk.root, name));
		return file
			? [{path: `${workFolder}/${name}`, hash: file.hash, executable: file.executable, read: () => file.content}]
			: [];
	});
	const {id, startKey, files: own} = arm.staging;
	const staging = {...arm.staging, id: hashOf(id, names), startKey: hashOf(startKey, names), files: [...own, ...files]};
	return {...arm, staging};
}

/**
 * Runs the project's own hooks for free, with and without its other files. Returns why no shot should be taken, if the
 * copy makes them silent or keeps them from naming a skill. Any other difference is a note.
 */
export async function unstagedFileProblem(
	{agents, root, store, note}: Session,
	arm: Arm,
	prompts: readonly string[],
	signal?: AbortSignal,
): Promise<string | undefined> {
	const {staging, snapshot} = arm;
	if (!hooksReadFiles(staging) || staging.hooks.length === staging.pluginHookCount) return undefined;
	const names = unstagedNames(root, arm);
	const scripts = snapshot.files.filter(({role}) => role === 'hook').map(({hash}) => hash);
	const key = hashOf('unstaged files', staging.hooks, scripts, names);
	if (names.length === 0 || store.saved.get(key) === true) return undefined;

	const disk = new Disk(root);
	const printed = async (prompt: string, files: number): Promise<string> => {
		signal?.throwIfAborted();
		const {hooks} = await agents.runHooks(files > 0 ? withFiles(arm, disk, names.slice(0, files)) : arm, prompt);
		return hooks
			.map(({text}) => text.trim())
			.sort()
			.join('\n')
			.trim();
	};
	for (const prompt of prompts.slice(0, limits.prompts)) {
		const [inCopy, inProject] = [await printed(prompt, 0), await printed(prompt, names.length)];
		const lacksSkill = (text: string): boolean =>
			snapshot.skills.some(({name}) => inProject.includes(bareName(name)) && !text.includes(bareName(name)));
		const isLost = (text: string): boolean => text === '' || lacksSkill(text);
		// Text that differs between two runs in the copy, such as a time, says nothing about files.
		if (inCopy === inProject || (!isLost(inCopy) && inCopy !== (await printed(prompt, 0)))) continue;

		let [low, high] = [0, names.length];
		while (high - low > 1) {
			const middle = Math.floor((low + high) / 2);
			const text = await printed(prompt, middle);
			if (isLost(inCopy) ? isLost(text) : text === inCopy) low = middle;
			else high = middle;
		}
		const problem = `a hook reads ${names[low]}, which is not in the copy that shots run in. Add it to hookFiles in skillwatch.yaml`;
		if (isLost(inCopy)) return problem;
		note(`The model gets other hook text than in your project: ${problem}.`);
		return undefined;
	}
	store.saved.set(key, true);
	return undefined;
}
