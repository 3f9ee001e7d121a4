import {basename, dirname, join, posix, resolve} from 'node:path';
import type {Case} from '../../core/case.ts';
import {workFolder} from '../../core/snapshot.ts';
import {toStaged, type StagedFile} from '../../core/staging.ts';
import {onlyReads, readingTools, toolName, type Task} from '../../core/task.ts';
import {isInside, realPath} from '../../platform/folders.ts';
import {isSuiteFile} from '../../project/cases/formats/plugin-eval.ts';
import {Collection} from '../../project/files/collection.ts';
import {Disk, isFile, isFolder, statOf} from '../../project/files/disk.ts';
import {asObject} from '../../project/files/json-file.ts';

/** What the user has allowed a case to do. `sandboxed` is false where commands would run on their own machine. */
export type Grants = {readonly tools: readonly string[]; readonly scaffold: boolean; readonly sandboxed: boolean};

type CaseTask = {
	readonly task: Task;
	readonly prompt: string;
	readonly inputs: readonly StagedFile[];
	readonly turns: number;
	readonly model?: string;
	readonly shots?: number;
};

const defaults = {turns: 10, timeoutSeconds: 300};
// These change no answer by their absence: Skill is always there, and the rest only organise work.
const bookkeeping = /^(?:Skill|Agent|Task|ToolSearch|TodoWrite|Task(?:Create|Get|List|Update|Stop|Output))$/;
const aboutGrading = /^(?:case\.ya?ml|prompt\.md|graders)$|\.jsonl$/;

// After the last ")", each "(" would start a search to the end of the text.
function toolRulesIn(text: string): string[] {
	const unclosed = text.indexOf('(', text.lastIndexOf(')') + 1);
	const end = unclosed === -1 ? text.length : unclosed;
	const [closed, rest] = [text.slice(0, end), text.slice(end)];
	return [...(closed.match(/[^\s,(]+(?:\([^)]*\))?/g) ?? []), ...(rest.match(/[^\s,(]+/g) ?? [])];
}

function listOf(value: unknown): string[] {
	return [value].flat().flatMap((entry) => (typeof entry === 'string' ? toolRulesIn(entry) : []));
}

// String() throws on a map that has a key named "toString".
function asText(value: unknown): string {
	return typeof value === 'string' ? value : JSON.stringify(value);
}

function wholeOf(value: unknown): number | undefined {
	return typeof value === 'string' && /^[1-9]\d{0,3}$/.test(value) ? Number(value) : undefined;
}

function textOf(value: unknown): string | undefined {
	return typeof value === 'string' && value !== '' ? value : undefined;
}

/** The tools that a case asks for. A suite names its own; any other case may read unless it says otherwise. */
export function toolsOf({file, grading}: Case): string[] {
	const {allowed_tools: allowed, disallowed_tools: barred} = grading?.settings ?? {};
	const asked = allowed === undefined && !isSuiteFile(file) ? readingTools : listOf(allowed);
	const disallowed = new Set(listOf(barred));
	return asked.filter((rule) => !bookkeeping.test(toolName(rule)) && !disallowed.has(toolName(rule)));
}

function hasMocks(root: string, folder: string): boolean {
	if (!isInside(folder, root) || folder === root) return false;
	return isFolder(join(folder, 'mocks')) || hasMocks(root, dirname(folder));
}

function refusal(item: Case, root: string, grants: Grants): string | undefined {
	const {settings = {}} = item.grading ?? {};
	const tools = toolsOf(item);
	const powerful = tools.filter((rule) => !onlyReads(rule));
	const ungranted = powerful.filter((rule) => !grants.tools.includes(rule) && !grants.tools.includes(toolName(rule)));
	const scaffold = textOf(settings.scaffold_script);
	const flags = [
		ungranted.length > 0 && `--allow-tools ${[...new Set(ungranted.map(toolName))].join(',')}`,
		scaffold && !grants.scaffold && '--scaffold',
	].filter(Boolean);
	if (tools.some((rule) => rule.startsWith('mcp__')))
		return `MCP ${hasMocks(root, dirname(resolve(root, item.file))) ? 'mocks' : 'tools'} are not supported`;
	if (flags.length > 0) return `it writes or runs commands, and needs ${flags.join(' and ')}`;
	return (powerful.length > 0 || scaffold) && !grants.sandboxed
		? 'it writes or runs commands, which needs a sandbox: bubblewrap, sandbox-exec or Daytona'
		: undefined;
}

/** How a case is run to its answer, or the reason why it cannot be. Nothing that grades it is staged. */
export function taskOf(item: Case, root: string, grants: Grants): CaseTask | {readonly skip: string} {
	const skip = refusal(item, root, grants);
	if (skip !== undefined) return {skip};
	const {settings = {}, files = []} = item.grading ?? {};
	const folder = dirname(resolve(root, item.file));
	const inputs = new Collection(new Disk(root), new Set([resolve(root, item.file)]));
	const isOurs = (path: string): boolean =>
		statOf(path) !== undefined && [root, dirname(folder)].some((top) => isInside(realPath(path), realPath(top)));
	const isAboutGrading = (path: string): boolean => dirname(path) === folder && aboutGrading.test(basename(path));

	const places: string[] = [];
	for (const name of [...files, ...[settings.add_dirs ?? []].flat().map(asText)]) {
		// Some give paths from the skill's folder, and some from the evals folder.
		const source = [resolve(folder, name), resolve(folder, '..', name)].find(isOurs);
		if (source === undefined) return {skip: `its input ${name} is not in the project`};
		const place = /^\/|\.\./.test(name) ? basename(name) : posix.normalize(name);
		inputs.addTree(source, `${workFolder}/${place}`, 'support', isAboutGrading);
		places.push(place);
	}
	const script = textOf(settings.scaffold_script);
	if (script !== undefined) {
		if (!isFile(resolve(folder, script)) || !isInside(resolve(folder, script), folder))
			return {skip: `its scaffold script ${script} is not in its folder`};
		inputs.addTree(folder, 'scaffold', 'support', isAboutGrading);
	}
	const env = Object.entries(asObject(settings.env) ?? {}).flatMap(([name, value]) =>
		name.startsWith('EVAL_') ? [[name, Array.isArray(value) ? value.map(asText).join() : asText(value)] as const] : [],
	);
	return {
		task: {
			kind: 'answer',
			tools: toolsOf(item),
			timeoutMs: 1000 * (wholeOf(settings.timeout_seconds) ?? defaults.timeoutSeconds),
			appendSystemPrompt: textOf(settings.append_system_prompt),
			env: Object.fromEntries(env),
			scaffold: script && posix.join('scaffold', script),
		},
		prompt: files.length > 0 ? `${item.prompt}\n\nFiles: ${places.join(', ')}` : item.prompt,
		inputs: inputs.all().map(toStaged),
		turns: wholeOf(settings.max_turns) ?? defaults.turns,
		model: textOf(settings.model),
		shots: wholeOf(settings.runs),
	};
}
