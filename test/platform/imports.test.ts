import {join} from 'node:path';
import {fileURLToPath} from 'node:url';
import {build} from 'esbuild';
import {execa} from 'execa';
import {globSync} from 'tinyglobby';
import {expect, test} from 'vitest';
import {makeScratch} from '../support/scratch.ts';

test('importing the lower layers adds no listener to the process', async () => {
	const {top} = makeScratch();
	const source = fileURLToPath(new URL('../../src', import.meta.url));
	const modules = globSync('{platform,project,rules,sandbox,store}/**/*.ts', {cwd: source, ignore: '**/*.d.ts'});
	await build({
		stdin: {contents: modules.map((path) => `import './${path}';`).join('\n'), resolveDir: source},
		outfile: join(top, 'all.mjs'),
		bundle: true,
		platform: 'node',
		format: 'esm',
		mainFields: ['module', 'main'],
		external: ['@daytonaio/sdk'],
		banner: {
			js: "import {createRequire as bundleRequire} from 'node:module'; const require = bundleRequire(import.meta.url);",
		},
	});
	const script = `const count = () => process.eventNames().flatMap((name) => process.listeners(name)).length;
		const before = count();
		import('./all.mjs').then(() => console.log(count() - before));`;
	const {stdout} = await execa(process.execPath, ['-e', script], {cwd: top, env: {}, extendEnv: false});

	expect(stdout).toBe('0');
});
