import {chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test, vi} from 'vitest';
import {hashOf} from '../../src/core/hash.ts';
import {toManifest, type Snapshot} from '../../src/core/snapshot.ts';
import {readProject} from '../../src/project/project.ts';
import {Store} from '../../src/store/store.ts';
import {serializeManifest, describeDrift} from '../../src/store/stored-variant.ts';
import {readFrom} from '../support/cases.ts';
import {runCli} from '../support/cli.ts';
import {dummyKey} from '../support/environment.ts';
import {positive, runOnce} from '../support/pdf-project.ts';
import {makeScratch, readFiles, skill, wiring, writeFiles, type Files} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

const key = 'SECRET-in-"use"-0123';
const skillFile = 'skills/pdf/SKILL.md';
const plugin: Files = {
	'.claude-plugin/plugin.json': {name: 'kit'},
	[skillFile]: skill('Fill in PDF forms'),
	'.gitignore': '.envrc\n*.env\n',
	'.envrc': 'export A=SECRET-envrc',
	'prod.env': 'B=SECRET-prod',
};
const withKey: Files = {
	...plugin,
	'.claude-plugin/plugin.json': {name: 'kit', token: key},
	'config.json': {key, other: 'SECRET-beside'},
	[skillFile]: `${skill(`Fill in PDF forms with ${key}`)}SECRET-body ${key}\n`,
	'.claude/settings.json': {effortLevel: key, hooks: wiring({UserPromptSubmit: `echo '${key}'`})},
};
const probe = {requestKey: 'a', model: 'm', listing: []};

function leaks(folder: string): string[] {
	return Object.entries(readFiles(folder)).flatMap(([name, text]) => (text.includes('SECRET') ? [name] : []));
}

function modesIn(folder: string): string[] {
	const paths = ['', ...readdirSync(folder, {recursive: true, encoding: 'utf8'})].map((name) =>
		statSync(join(folder, name)),
	);
	return [
		...new Set(paths.map((stats) => `${stats.isFile() ? 'file' : 'folder'} ${(stats.mode & 0o777).toString(8)}`)),
	].sort();
}

function open(root: string, secrets: string[] = []): {store: Store; said: string[]; load: (label: string) => Snapshot} {
	const said: string[] = [];
	const store = new Store({root, user: false}, (message) => said.push(message), secrets);
	const load = (label: string): Snapshot => {
		const variant = store.variants().find((candidate) => candidate.label === label);
		if (!variant) throw new Error(`There is no ${label}.`);
		return store.load(variant);
	};
	return {store, said, load};
}

function textsOf({files}: Snapshot): Record<string, string> {
	return Object.fromEntries(files.map(({origin, content}) => [origin, content.toString()]));
}

/** Adds a third variant to the fixture, with every file copied and no mark on any, as its first two are stored. */
function storeEverything(folder: string, snapshot: Snapshot): void {
	cpSync(new URL('../fixtures/store-v1', import.meta.url), folder, {recursive: true});
	const files = snapshot.files.map((file) => ({...file, private: undefined}));
	const entry = JSON.stringify({type: 'variant', id: snapshot.id, at: 1, note: 'third'});
	writeFiles(folder, {
		...Object.fromEntries(files.map(({hash, content}) => [`blobs/${hash}`, content.toString()])),
		[`blobs/${snapshot.id}.json`]: serializeManifest(toManifest({...snapshot, files, symlinks: undefined})),
		'variants.jsonl': `${readFileSync(join(folder, 'variants.jsonl'), 'utf8')}\n${entry}\n`,
	});
}

test('ignored files and credentials stay out of a new store, which is private, and the variant loads exactly', () => {
	const {options, snapshot} = readFrom(withKey);
	const {store} = open(options.root, [key]);
	store.record(snapshot, '');
	store.keepProbe('key', {...probe, model: key});
	const again = open(options.root, [key]);

	expect(leaks(store.folder)).toEqual([]);
	expect(modesIn(store.folder)).toEqual(['file 600', 'folder 700']);
	expect(again.said).toEqual([]);
	expect(textsOf(again.load('v1'))).toEqual(textsOf(snapshot));
	const {wirings, settings, drifted} = again.load('v1');
	expect([wirings, settings, drifted]).toEqual([snapshot.wirings, snapshot.settings, []]);
	expect(again.store.lastProbe('key')?.model).toBe(key);
});

test('a variant whose private files have changed keeps its description, takes the rest from disk, and says so', () => {
	const {options, snapshot} = readFrom(withKey);
	const first = open(options.root, [key]);
	first.store.record(snapshot, '');
	writeFiles(options.root, {'.envrc': 'Rotated', [skillFile]: skill('Edited')});
	rmSync(join(options.root, 'prod.env'));
	const loaded = open(options.root, [key]).load('v1');

	expect(textsOf(first.load('v1'))).toEqual(textsOf(snapshot));
	expect(textsOf(loaded)).toMatchObject({'.envrc': 'Rotated', [skillFile]: skill(`Fill in PDF forms with ${key}`)});
	expect(textsOf(loaded)).not.toHaveProperty(['prod.env']);
	expect(describeDrift('v1', loaded)).toMatch(/^v1 uses \.envrc, prod\.env, skills\/pdf\/SKILL\.md as on disk today/);
	expect(describeDrift('v1', open(options.root).load('v1'))).toContain('credential that is no longer set');
});

test('an existing store is cleared once, and keeps its variants, names, pin and shots', () => {
	const {options, snapshot} = readFrom({...withKey, 'same.env': 'Public', 'same.txt': 'Public'});
	const folder = join(options.root, '.skillwatch');
	storeEverything(folder, snapshot);
	const shots = readFiles(join(folder, 'shots'));
	writeFiles(folder, {
		[`blobs/${'a'.repeat(24)}`]: 'SECRET of no variant',
		[`blobs/${'b'.repeat(24)}.99999999.tmp`]: 'SECRET in a draft',
		[`blobs/${'c'.repeat(24)}`]: {...probe, model: key},
		'shots/other.jsonl': `${JSON.stringify({text: key})}\n`,
	});
	const {store, said, load} = open(options.root, [key]);

	expect(said).toEqual([expect.stringMatching(/^Removed .*\.envrc.*config\.json.*prod\.env/)]);
	expect(leaks(folder)).toEqual([]);
	expect(modesIn(folder)).toEqual(['file 600', 'folder 700']);
	expect(store.variants()).toMatchObject([{label: 'v1', name: 'first'}, {label: 'v2'}, {label: 'v3'}]);
	expect(store.pinned).toBe(load('v1').id);
	expect(store.lastProbe('a6cfead37ecfdef5adcf964f')?.model).toBe('offline');
	expect(textsOf(load('v3'))).toEqual(textsOf(snapshot));
	expect(readFiles(join(folder, 'shots'))).toMatchObject(shots);
	expect(store.record(snapshot, '').label).toBe('v3');
	expect([open(options.root, [key]).said, leaks(folder)]).toEqual([[], []]);
});

test('a clean-up that stops partway is finished, and reported, by the next start', () => {
	const {options, snapshot} = readFrom(plugin);
	const folder = join(options.root, '.skillwatch');
	storeEverything(folder, snapshot);
	const draft = join(folder, 'blobs', `${snapshot.id}.json.${process.pid}.tmp`);
	mkdirSync(draft);
	expect(open(options.root).said).toEqual([expect.stringContaining('could not be cleared of secrets')]);
	rmSync(draft, {recursive: true});

	// This one has removed everything, and ends before the user is told.
	const die = (): never => expect.fail('killed');
	expect(() => new Store(options, die)).toThrow('killed');
	expect(leaks(folder)).toEqual([]);

	const {said, load} = open(options.root);
	expect(said).toEqual([expect.stringContaining('.envrc, prod.env')]);
	expect(textsOf(load('v3'))).toEqual(textsOf(snapshot));
	expect(open(options.root).said).toEqual([]);
});

test('a stored file is removed when git comes to ignore it, or its credential comes into use', () => {
	const {options, snapshot} = readFrom({...plugin, 'late.txt': 'SECRET-late', 'config.json': {key}});
	open(options.root).store.record(snapshot, '');
	expect(open(options.root).said).toEqual([]);

	writeFiles(options.root, {'.gitignore': '.envrc\n*.env\nlate.txt\n'});
	const {store, said} = open(options.root);
	store.protect([key]);
	store.record(readProject(options).snapshot, '');

	expect(said).toEqual([expect.stringContaining(': late.txt.'), expect.stringContaining(': config.json.')]);
	expect(leaks(store.folder)).toEqual([]);
});

test('the store in the data folder is cleared and made private too', () => {
	const {options, snapshot} = readFrom(plugin);
	const data = join(options.root, '..', 'data');
	vi.stubEnv('XDG_DATA_HOME', data);
	const folder = join(data, 'skillwatch', 'stores', hashOf(options.root));
	storeEverything(folder, snapshot);

	expect(open(options.root).said).toEqual([expect.stringContaining(folder)]);
	expect([leaks(folder), modesIn(folder)]).toEqual([[], ['file 600', 'folder 700']]);
});

test('"clean" clears a store without taking a shot', async () => {
	const {options, snapshot} = readFrom(plugin);
	const scratch = {...makeScratch(), project: options.root};
	storeEverything(join(options.root, '.skillwatch'), snapshot);
	const {stderr, exitCode} = await runCli(scratch, await startModel(), ['clean']);

	expect([exitCode, stderr]).toEqual([0, expect.stringContaining('.envrc, prod.env')]);
	expect(leaks(join(options.root, '.skillwatch'))).toEqual([]);
});

test("a plugin's hook still reads its ignored file, an edit to it takes new shots, and no report shows it", async () => {
	const script = '#!/bin/sh\n. "$CLAUDE_PLUGIN_ROOT/prod.env"\necho "Stage is $STAGE"\n';
	const scratch = makeScratch({
		...plugin,
		'prod.env': 'STAGE=one\nB=SECRET-prod\n',
		'config.json': {key: dummyKey, other: 'SECRET-beside'},
		'passed.txt': 'SECRET-passed',
		'from-settings.txt': 'SECRET-settings',
		'skillwatch.yaml': {passEnv: ['MY_TOKEN']},
		'.claude/settings.local.json': {env: {SERVICE_KEY: 'SECRET-settings'}},
		'hooks/say.sh': script,
		'hooks/hooks.json': {hooks: wiring({UserPromptSubmit: '"${CLAUDE_PLUGIN_ROOT}/hooks/say.sh"'})},
		'cases/all.yaml': [positive],
	});
	chmodSync(join(scratch.project, 'prod.env'), 0o600);
	const model = await startModel(() => ({calls: ['kit:pdf']}));
	const run = (...args: string[]) => runCli(scratch, model, args, {env: {MY_TOKEN: 'SECRET-passed'}});
	const stages = (): unknown[] => model.requests.map(({text}) => /Stage is (\w+)/.exec(text)?.[1]);

	await run(...runOnce);
	await run(...runOnce, '--variant', 'v1');
	expect(stages()).toEqual(['one']);

	writeFiles(scratch.project, {'prod.env': 'STAGE=two\nB=SECRET-prod\n'});
	const {stderr} = await run(...runOnce, '--variant', 'v1');
	expect(stages()).toEqual(['one', 'two']);
	expect(stderr).toContain('v1 uses prod.env as on disk today');

	writeFiles(scratch.project, {'new.env': 'C=SECRET-new'});
	await run('compare', '--against', 'v1', '--shots', '1', '--markdown', join(scratch.tmp, 'report.md'));
	expect(readFileSync(join(scratch.tmp, 'report.md'), 'utf8')).toMatch(/new\.env[^]*content is not shown/);
	expect([...leaks(join(scratch.project, '.skillwatch')), ...leaks(scratch.tmp)]).toEqual([]);
	expect(modesIn(join(scratch.project, '.skillwatch'))).toEqual(['file 600', 'folder 700']);
});
