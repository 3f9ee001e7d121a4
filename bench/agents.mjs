// Each other agent on an instant model. The scripted models are those of the contract tests.
import {once} from 'node:events';
import {mkdtempSync, rmSync} from 'node:fs';
import {createServer} from 'node:http';
import {delimiter, join} from 'node:path';
import {text} from 'node:stream/consumers';
import {pathToFileURL} from 'node:url';
import {build} from 'esbuild';
import {setup} from '../test/contract/install.mjs';
import {atOnce, cases, total} from './batch.mjs';
import {ms, race, row, run, timed} from './timing.mjs';
import {cli, env, makeProject, model, promptOf, repository, top, write} from './world.mjs';

async function loadSubject(name) {
	const outfile = join(top, `${name}.mjs`);
	const installer = pathToFileURL(join(repository, 'test/contract/install.mjs')).href;
	const inPlace = {
		name: 'in-place',
		setup: (bundler) => bundler.onResolve({filter: /install\.mjs$/}, () => ({path: installer, external: true})),
	};
	await build({
		entryPoints: [join(repository, `test/contract/${name}/subject.ts`)],
		bundle: true,
		platform: 'node',
		format: 'esm',
		outfile,
		plugins: [inPlace],
	});
	return (await import(pathToFileURL(outfile).href))[name];
}

async function startModel(subject) {
	const answer = async (request, response) => {
		const asked = subject.read(request.url, await text(request).catch(() => '{}'));
		if (!asked) return response.writeHead(404).end();
		model.requests++;
		// A headless process would go on after a call, so this reply ends its run, and flatters it.
		return subject.send(response, {}, asked);
	};
	const server = createServer((request, response) => void answer(request, response));
	await once(server.listen(0, '127.0.0.1'), 'listening');
	return `http://127.0.0.1:${server.address().port}`;
}

function writeAll(folder, files = {}) {
	for (const [name, content] of Object.entries(files))
		write(folder, name, typeof content === 'string' ? content : JSON.stringify(content));
}

async function measureAgent(name, rounds) {
	const subject = await loadSubject(name);
	const [configured, HOME] = [subject.configure(await startModel(subject)), mkdtempSync(join(top, 'home-'))];
	const own = {LANG: env.LANG, HOME, PATH: [subject.binFolder, env.PATH].join(delimiter), ...configured.env};
	const [project, bare] = [makeProject({place: '.agents/skills'}), makeProject({place: '.agents/skills'})];
	writeAll(HOME, configured.home);
	writeAll(bare, subject.headless.files);

	const ours = () => {
		rmSync(join(project, '.skillwatch'), {recursive: true, force: true});
		return timed(total, () => run(process.execPath, [cli, 'run', '--agent', name], project, {env: own}));
	};
	const headless = (index) =>
		run(name, subject.headless.args, bare, {
			env: {...own, ...subject.headless.env},
			input: promptOf(index),
			stdin: 'pipe',
		});
	const freshEach = () => {
		const queue = Array.from({length: total}, (_, index) => index % cases).values();
		const worker = async () => {
			for (const index of queue) await headless(index);
		};
		return timed(total, () => Promise.all(Array.from({length: atOnce}, worker)));
	};
	// Each makes its folders and caches at the first start.
	await ours();
	await headless(0);
	const [warm, fresh] = await race(rounds, [ours, freshEach]);
	row(
		`\`run --agent ${name}\`, instant model, against a fresh headless process a shot`,
		`${ms(warm)}, ${ms(fresh)}`,
		`${(fresh / warm).toFixed(2)}× faster`,
		fresh / warm >= 3,
		'≥ 3×',
	);
}

// One round, since the fresh processes of two of them take minutes.
const partFor = (name) => async () => {
	await setup();
	await measureAgent(name, 1);
};

export const agentParts = Object.fromEntries(['codex', 'gemini', 'opencode'].map((name) => [name, partFor(name)]));
