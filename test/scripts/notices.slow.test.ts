import {cpSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {execa} from 'execa';
import {expect, test} from 'vitest';
import {noticesFor} from '../../scripts/notices.mjs';
import {repository} from '../library/consumer.ts';
import {makeScratch, type Files} from '../support/scratch.ts';

const read = (path: string): string => readFileSync(join(repository, path), 'utf8');

function noticesOf(files: Files, input = 'index.js'): string {
	const {project} = makeScratch({
		'node_modules/a/package.json': {name: 'a', version: '1.0.0', license: 'MIT'},
		...files,
	});
	return noticesFor(project, ['src/own.ts', `node_modules/a/${input}`]);
}

test('a notice has the licence and the NOTICE file, or the copy kept for a package that has none', () => {
	expect(noticesOf({'node_modules/a/LICENSE.md': 'Terms\n', 'node_modules/a/NOTICE': 'Credit\n'})).toBe(
		'a 1.0.0 (MIT)\n\nTerms\n\nCredit\n',
	);
	expect(noticesOf({'scripts/licences/a.txt': 'Kept\n'})).toBe('a 1.0.0 (MIT)\n\nKept\n');
});

test.each<[string, Files]>([
	['missing', {}],
	['empty', {'node_modules/a/LICENSE': ' \n'}],
])('a licence that is %s is an error with its cure', (_, files) => {
	expect(() => noticesOf(files)).toThrow(/a 1\.0\.0 is bundled with no licence text\. Copy .*licences.a\.txt/);
});

test('a vendor folder that has no notice is an error', () => {
	expect(() => noticesOf({'node_modules/a/LICENSE': 'Terms'}, 'lib/vendor/b/index.js')).toThrow(
		'a has vendored code in lib/vendor/b',
	);
});

test('the build fails on an empty notice, and writes no bundle', async () => {
	const {project} = makeScratch();
	for (const name of ['scripts', 'src', 'package.json', 'tsconfig.json'])
		cpSync(join(repository, name), join(project, name), {recursive: true});
	symlinkSync(join(repository, 'node_modules'), join(project, 'node_modules'));
	writeFileSync(join(project, 'scripts/licences/pdfjs.txt'), '');
	const options = {cwd: project, env: {}, extendEnv: false, reject: false};
	const {exitCode, stderr} = await execa(process.execPath, ['scripts/build.mjs'], options);

	expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/PDF\.js.* is bundled with no licence text/)]);
	expect(existsSync(join(project, 'dist'))).toBe(false);
});

test('the shipped notices cover the packages of each bundle, and the code inside them', () => {
	const notices = read('dist/THIRD-PARTY-LICENSES.txt');
	const bundles = ['hooks/rules/rules.cjs', 'hooks/llm-eval/llm-eval.cjs', 'dist/agent.cjs'].concat(
		readdirSync(join(repository, 'dist')).flatMap((name) => (name.endsWith('.js') ? `dist/${name}` : [])),
	);
	// The bundler writes the path of each module above its code.
	const modules = bundles.flatMap((path) => [...read(path).matchAll(/^\/\/ .*node_modules\/((?:@[^/]+\/)?[^/]+)\//gm)]);
	const packages = [...new Set(modules.map(([, name]) => name))];

	expect(packages).toEqual(expect.arrayContaining(['unpdf', 'openai', 'html-to-text', 'yaml', 'execa']));
	expect(packages.filter((name) => !`\n${notices}`.includes(`\n${name} `))).toEqual([]);
	expect(notices).toMatch(/^PDF\.js.* \(Apache-2\.0\)\s+Apache License/m);
	expect(notices).toMatch(/^yoga-layout .*\s+MIT License\s+Copyright/m);
});
