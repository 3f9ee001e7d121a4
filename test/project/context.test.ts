import {rmSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {inContext} from '../../src/agents/claude-code/staging/context.ts';
import {withoutContext, type Snapshot} from '../../src/core/snapshot.ts';
import {withEnvironment} from '../../src/platform/environment.ts';
import {isAllowed, serversOf} from '../../src/project/context/servers.ts';
import {planRestore} from '../../src/project/edit/restore.ts';
import {readProject} from '../../src/project/project.ts';
import {changesBetween} from '../../src/report/terminal/variant-diff.ts';
import {Store} from '../../src/store/store.ts';
import {commitAll} from '../support/git.ts';
import {pdfProject, positive} from '../support/pdf-project.ts';
import {makeScratch, readFiles, skill, writeFiles, type Files} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {startWatch} from '../support/watch.ts';

function open(files: Files) {
	const scratch = makeScratch(files);
	const options = {root: scratch.project, user: false, cases: [], hooks: [], hookFiles: []};
	const read = () => withEnvironment({env: {HOME: scratch.home}, cwd: scratch.project}, () => readProject(options));
	return {scratch, root: scratch.project, read, store: () => new Store(options, (message) => expect.fail(message))};
}

const memoryOf = ({files}: Snapshot) => files.filter(({role}) => role === 'memory').map(({origin}) => origin);

test.each<[string, Files, string[]]>([
	[
		'imports of imports, in a circle',
		{'CLAUDE.md': '@a/b.md', 'a/b.md': '@c.md', 'a/c.md': '@../CLAUDE.md'},
		['CLAUDE.md', 'a/b.md', 'a/c.md'],
	],
	[
		'a BOM, CRLF and a space',
		{'CLAUDE.md': '\uFEFF@my\\ notes.md\r\n', 'my notes.md': ''},
		['CLAUDE.md', 'my notes.md'],
	],
	[
		'code, an address and a case file',
		{'CLAUDE.md': '`@a.md` me@a.md @cases/all.yaml\n```\n@a.md\n```', 'a.md': ''},
		['CLAUDE.md'],
	],
	['AGENTS.md alone', {'AGENTS.md': '', 'CLAUDE.local.md': '', 'src/CLAUDE.md': ''}, ['AGENTS.md']],
	['AGENTS.md beside CLAUDE.md', {'AGENTS.md': '', '.claude/CLAUDE.md': ''}, ['.claude/CLAUDE.md']],
	[
		'excluded rules',
		{'.claude/rules/a/b.md': '', '.claude/rules/c.md': '', '.claude/settings.json': {claudeMdExcludes: ['**/c.md']}},
		['.claude/rules/a/b.md'],
	],
])('the instructions of a project with %s', (_name, files, expected) => {
	expect(memoryOf(open({...pdfProject, ...files}).read().snapshot).sort()).toEqual(expected);
});

test('an import from outside is read only once Claude Code has approval, and is then private', () => {
	const {scratch, read} = open({...pdfProject, 'CLAUDE.md': '@~/mine.md'});
	writeFiles(scratch.home, {'mine.md': 'Mine'});
	expect(memoryOf(read().snapshot)).toEqual(['CLAUDE.md']);
	writeFiles(scratch.home, {
		'.claude.json': {projects: {[scratch.project]: {hasClaudeMdExternalIncludesApproved: true}}},
	});
	expect(read().snapshot.files.find(({origin}) => origin.endsWith('mine.md'))).toMatchObject({private: 'ignored'});
});

test("a plugin's servers are read from each place that may hold them, and none of it is stored", () => {
	const server = (name: string) => ({[name]: {command: 'serve', args: ['hunter22']}});
	const {root, read, store} = open({
		'.claude-plugin/marketplace.json': {
			name: 'shop',
			plugins: [{name: 'kit', source: './kit', mcpServers: server('a')}],
		},
		'kit/.claude-plugin/plugin.json': {name: 'kit', mcpServers: [server('b'), './more.json']},
		'kit/more.json': {mcpServers: server('c')},
		'kit/.mcp.json': server('d'),
		'kit/skills/pdf/SKILL.md': skill('PDF'),
		'.mcp.json': {mcpServers: server('of-the-repository')},
	});
	const {snapshot} = read();
	const stored = store();
	stored.record(snapshot, '');
	stored.close();
	const again = store();

	for (const one of [snapshot, again.load(again.variants()[0]!)])
		expect(
			serversOf(one)
				.map(({name}) => name)
				.sort(),
		).toEqual(['a', 'b', 'c', 'd'].map((name) => `plugin:kit:${name}`));
	expect(JSON.stringify(readFiles(join(root, '.skillwatch')))).not.toContain('hunter22');
});

test('managed lists keep a server from starting', () => {
	const server = {name: 'web', key: 'web', file: '', config: {url: 'https://a.example.com/mcp'}};
	const policies = [
		{},
		{allowedMcpServers: [{serverUrl: 'https://*.example.com/*'}]},
		{allowedMcpServers: []},
		{deniedMcpServers: [{serverName: 'web'}]},
	];
	expect(policies.map((policy) => isAllowed(server, policy))).toEqual([true, true, false, false]);
});

test('a restore brings back the instructions and the mode, and deletes no file that was only imported', () => {
	const settings = (defaultMode: string) => ({'.claude/settings.json': {permissions: {allow: ['Read'], defaultMode}}});
	const {root, read} = open({...pdfProject, 'CLAUDE.md': 'First', 'guide.md': 'Mine', ...settings('plan')});
	const [first, {snapshot}] = [readFiles(root), read()];
	writeFiles(root, {'CLAUDE.md': '@guide.md', '.claude/rules/new.md': 'New', ...settings('default')});

	expect(
		changesBetween(snapshot, read().snapshot)
			.map(({title}) => title)
			.sort(),
	).toEqual(['.claude/rules/new.md', 'CLAUDE.md', 'guide.md', 'hooks and settings']);
	planRestore(read(), snapshot, 0).apply();
	expect(readFiles(root)).toEqual(first);
});

test("a variant that was stored without a context is measured in today's, and its restore leaves that alone", () => {
	const {root, read, store} = open(pdfProject);
	const stored = store();
	const bare = read().snapshot;
	const variant = stored.record(withoutContext(bare), '');
	const context = {'CLAUDE.md': 'Mine', '.claude/settings.json': {permissions: {defaultMode: 'plan'}}};
	writeFiles(root, context);
	expect(memoryOf(inContext(withoutContext(bare), read().snapshot, 'default'))).toEqual(['CLAUDE.md']);
	expect(changesBetween(withoutContext(bare), read().snapshot)).toEqual([]);
	expect(planRestore(read(), withoutContext(bare), 0).steps).toEqual([]);

	// Seen again with no instructions, it is known to have none. It may still have had some when it was made.
	stored.record(bare, '');
	stored.close();
	const again = store().load(variant);
	expect(memoryOf(inContext(again, read().snapshot, 'default'))).toEqual([]);
	expect(planRestore(read(), again, 0).steps).toEqual([]);
});

test('in the workbench, a save of CLAUDE.md is a variant, and a save of a mentioned file retakes its case', async () => {
	const mention = {prompt: 'Check @a.csv', expect: 'pdf'};
	const scratch = makeScratch({
		...pdfProject,
		'cases/all.yaml': [positive, mention],
		'CLAUDE.md': 'Be brief',
		'a.csv': 'old',
	});
	commitAll(scratch.project);
	const model = await startModel(({text}) => ({calls: text.includes('Use skills') ? ['pdf'] : []}));
	const {save, row, notices} = await startWatch(scratch, model);

	await save({'CLAUDE.md': 'Use skills'});
	expect(row(positive.prompt).diff?.change).toBe('won');
	expect(notices.join('\n')).toContain('v2 (CLAUDE.md)');
	const sent = model.requests.length;
	await save({'a.csv': 'fresh figures'});
	await until(() => model.requests.length === sent + 2);
	expect(model.requests.slice(sent).every(({text}) => text.includes('fresh figures'))).toBe(true);
	await save(() => rmSync(join(scratch.project, 'CLAUDE.md')));
	expect(row(positive.prompt).result.rate).toBe(0);
});
