import {readdirSync} from 'node:fs';
import {join} from 'node:path';
import {fileURLToPath} from 'node:url';
import {build} from 'esbuild';
import {execa} from 'execa';
import {expect, test} from 'vitest';
import {makeScratch} from '../support/scratch.ts';

// "wx" fails if two processes have the same slot.
const takeSlots = `import {writeFileSync} from 'node:fs';
import {releaseSlot, takeSlot} from './slots.ts';
for (let round = 0; round < 300; round++) {
	const slot = takeSlot('/project');
	writeFileSync(slot + '/mine', '', {flag: 'wx'});
	releaseSlot(slot);
}`;

test('processes that take slots while others remove the empty parent folder never fail, and leave nothing', async () => {
	const {top, home, tmp} = makeScratch();
	const outfile = join(top, 'take-slots.mjs');
	const banner = {js: `const require = (await import('node:module')).createRequire(import.meta.url);`};
	const resolveDir = fileURLToPath(new URL('../../src/sandbox', import.meta.url));
	await build({
		stdin: {contents: takeSlots, resolveDir},
		outfile,
		bundle: true,
		platform: 'node',
		format: 'esm',
		banner,
	});
	const run = () =>
		execa(process.execPath, [outfile], {env: {HOME: home, TMPDIR: tmp}, extendEnv: false, reject: false});
	const results = await Promise.all([run(), run(), run()]);

	expect(results).toMatchObject(Array.from({length: 3}, () => ({exitCode: 0, stderr: ''})));
	expect(readdirSync(tmp)).toEqual([]);
});
