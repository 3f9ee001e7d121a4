import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {parse} from 'jsonc-parser';
import type {AgentName} from '../../core/agent-names.ts';
import {unique} from '../../core/lists.ts';
import {trustItem, type TrustItem} from '../../core/trust.ts';
import {runGit} from '../../platform/child.ts';
import {homeFolder} from '../../platform/environment.ts';
import {pathFrom, realPath} from '../../platform/folders.ts';
import {isFile} from '../files/disk.ts';
import {asObject, type JsonObject} from '../files/json-file.ts';
import {lstatOf} from '../files/links.ts';
import {findTop, foldersUp} from '../git/status.ts';
import {originOf, serverItems} from './config-items.ts';
import {writtenHookItems} from './hook-items.ts';

// What needs trust in a project's configuration of Codex, Gemini CLI and OpenCode.
type Reader = (file: string, text: string) => TrustItem[];

const valuesOf = (text: string): JsonObject => asObject(parse(text.replace(/^\uFEFF/, ''))) ?? {};

function endpointItem(file: string, name: string, value: unknown): TrustItem {
	const urls = JSON.stringify(value).match(/\w+:\/\/[^\s"'\\]+/g) ?? [];
	const origins = unique(urls.map((url) => originOf(url) ?? url));
	const shown = origins.length > 0 ? `, with ${origins.join(', ')}` : '';
	return trustItem('endpoint', file, `sets ${name}${shown}`, [name, value]);
}

// The agent puts the user's variables and files in these places, so the whole text counts.
function referenceItems(file: string, text: string, pattern: RegExp): TrustItem[] {
	const found = unique(text.match(pattern) ?? []);
	return found.length > 0 ? [trustItem('variable', file, `reads your ${found.join(', ')}`, text)] : [];
}

const readOpenCode: Reader = (file, text) => {
	const values = valuesOf(text);
	const programs = ['plugin', 'shell'].filter((key) => values[key] !== undefined);
	return [
		...Object.entries(asObject(values.provider) ?? {}).map(([id, value]) =>
			endpointItem(file, `provider ${id}`, value),
		),
		...programs.map((key) => trustItem('program', file, `${key} runs ${JSON.stringify(values[key])}`)),
		...serverItems(file, 'mcpServers', values.mcp),
		...referenceItems(file, `${text}\n${JSON.stringify(values)}`, /\{(?:env|file):[^}]*\}?/g),
	];
};

const readGemini: Reader = (file, text) => {
	const {hooks, mcpServers, $schema: _schema, ...rest} = valuesOf(text);
	return [
		...writtenHookItems(file, hooks),
		...serverItems(file, 'mcpServers', mcpServers),
		...referenceItems(file, JSON.stringify(rest), /\$\{?\w+\}?/g),
	];
};

// Codex uses this file only in a folder that it trusts itself, so a search of its lines is enough.
const readCodex: Reader = (file, text) =>
	(text.match(/^[^#\n]*\b(?:\w*url|command|notify)["']?[ \t]*=.*/gm) ?? []).map((line) =>
		/url["']?\s*=/.test(line) ? endpointItem(file, 'a URL', line) : trustItem('program', file, line),
	);

const configs: Readonly<Record<AgentName, {readonly files: readonly string[]; readonly read: Reader}>> = {
	claude: {files: [], read: () => []},
	codex: {files: ['.codex/config.toml'], read: readCodex},
	gemini: {files: ['.gemini/settings.json'], read: readGemini},
	opencode: {
		files: ['opencode.json', 'opencode.jsonc', '.opencode/opencode.json', '.opencode/opencode.jsonc'],
		read: readOpenCode,
	},
};

export function agentItems(root: string, agent: AgentName): TrustItem[] {
	const {files, read} = configs[agent];
	return foldersUp(root)
		.filter((folder) => folder !== realPath(homeFolder()))
		.flatMap((folder) => files.map((name) => join(folder, name)))
		.filter(isFile)
		.flatMap((path) => read(pathFrom(root, path), readFileSync(path, 'utf8')));
}

// A clone brings no git configuration, but an archive or a copied folder does. `runGit` switches off what it can.
const gitLfs = /^git-lfs (?:(?:clean|smudge)(?: --skip)? -- %f|filter-process(?: --skip)?)$/;
// What a partial clone uses when it fetches a missing file.
const fetching =
	/^(?:remote\..*\.(?:url|uploadpack|vcs)|url\..*|core\.(?:sshcommand|gitproxy|askpass)|credential\..*helper)$/;

function repositoryItems(root: string, top: string): TrustItem[] {
	const {stdout} = runGit(['config', '--list', '--show-scope', '-z'], {cwd: top});
	const entries = [...stdout.matchAll(/(\w+)\0([^\n\0]*)\n?([^\0]*)\0/g)]
		.filter(([, scope]) => scope === 'local' || scope === 'worktree')
		.map(([, , name = '', value = '']) => ({name, value}));
	const isPartial = entries.some(({name}) => /\.promisor$|^extensions\.partialclone$/.test(name));
	const file = pathFrom(root, join(top, '.git', 'config'));
	return entries.flatMap(({name, value}) => {
		const isFilter = /^filter\..*\.(?:clean|smudge|process)$|^lfs\..*\.(?:path|clean|smudge)$/.test(name);
		if (isFilter ? gitLfs.test(value) : !(isPartial && fetching.test(name))) return [];
		const kind = name.endsWith('.url') ? 'endpoint' : 'program';
		return [trustItem(kind, file, `git uses ${name} = ${originOf(value) ?? value}`, [name, value])];
	});
}

// "git status" also runs in each submodule, with that one's configuration.
function submodulesOf(start: string): string[] {
	const top = runGit(['rev-parse', '--show-toplevel'], {cwd: start}).stdout || start;
	const {stdout} = runGit(['ls-files', '--stage', '-z'], {cwd: top});
	const folders = [...stdout.matchAll(/(?<=^|\0)160000 \w+ \d\t([^\0]+)/g)].map(([, path = '']) => join(top, path));
	return folders.filter((folder) => lstatOf(join(folder, '.git'))).map(realPath);
}

/** What the repository's own configuration would run or contact when a commit is read. */
export function gitItems(root: string): TrustItem[] {
	const top = findTop(root);
	const folders = new Set(top === undefined ? [] : [top]);
	for (const folder of folders) for (const submodule of submodulesOf(folder)) folders.add(submodule);
	return [...folders].flatMap((folder) => repositoryItems(root, folder));
}
