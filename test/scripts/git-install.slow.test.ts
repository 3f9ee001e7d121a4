import {cpSync, existsSync, lstatSync, readdirSync} from 'node:fs';
import {join} from 'node:path';
import {pathToFileURL} from 'node:url';
import {execa} from 'execa';
import {expect, test} from 'vitest';
import {repository} from '../library/consumer.ts';
import {environmentFor} from '../support/environment.ts';
import {commitAll, git} from '../support/git.ts';
import {pdfProject} from '../support/pdf-project.ts';
import {makeScratch, type Scratch} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

/** A repository of the working tree's files, committed or not, with no build output. */
function commitWorkingTree({top}: Scratch): string {
	const folder = join(top, 'source');
	const names = git(repository, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
	for (const name of names.filter((one) => one !== '' && existsSync(join(repository, one))))
		cpSync(join(repository, name), join(folder, name));
	commitAll(folder);
	return folder;
}

/** npm gets the machine's registry, certificates, proxy and cache, and no other part of this environment. */
async function npmEnvironment({home, tmp}: Scratch): Promise<Record<string, string | undefined>> {
	const network = Object.entries(process.env).filter(([name]) =>
		/^(?:PATH|NODE_EXTRA_CA_CERTS|(?:https?|no)_proxy)$/i.test(name),
	);
	const settings = await Promise.all(
		['cache', 'userconfig', 'globalconfig', 'registry'].map(async (name) => [
			`npm_config_${name}`,
			(await execa('npm', ['config', 'get', name])).stdout,
		]),
	);
	return {...Object.fromEntries([...network, ...settings]), HOME: home, TMPDIR: tmp, NODE_ENV: 'production'};
}

test('npm install -g from a git URL gives a command and a library that work', {timeout: 900_000}, async () => {
	const scratch = makeScratch(pdfProject);
	const prefix = join(scratch.top, 'prefix');
	const installed = join(prefix, 'lib/node_modules/skillwatch');
	const options = {cwd: scratch.project, extendEnv: false, stdin: 'ignore'} as const;
	const npm = execa({...options, env: await npmEnvironment(scratch)});
	const url = `git+${pathToFileURL(commitWorkingTree(scratch)).href}#main`;
	await npm`npm install --global --allow-git=all --prefix ${prefix} --prefer-offline --no-audit --no-fund --loglevel=error ${url}`;

	expect(lstatSync(installed).isDirectory()).toBe(true);
	expect(readdirSync(installed)).not.toContain('src');
	expect(readdirSync(join(installed, 'node_modules/@anthropic-ai')).join()).not.toContain('win32');
	// This fails if a dependency is missing.
	await npm`npm ls --global --prefix ${prefix} --all`;

	const run = execa({...options, env: environmentFor(scratch, await startModel())});
	const skillwatch = async (line: string) => (await run(join(prefix, 'bin/skillwatch'), line.split(' '))).stdout;
	expect(await skillwatch('--version')).toMatch(/^\d+\.\d+\.\d+$/);
	expect(JSON.parse(await skillwatch('check --json'))).toMatchObject({
		claudePath: expect.stringContaining(installed) as string,
	});
	await skillwatch('hook init-rules --yes');
	expect(JSON.parse(await skillwatch('run --model offline --hook rules --shots 1 --json'))).toMatchObject({
		arms: [{cases: [{shots: [{outcome: 'pass', hooks: [{delivery: 'delivered'}]}]}]}],
	});
	expect(await skillwatch('skills install --yes')).toContain('skill-tune');

	const script =
		"const [{run}, {Daytona}] = [await import('skillwatch'), await import('@daytonaio/sdk')]; console.log(typeof run, typeof Daytona)";
	const imported = await run({cwd: installed})`${process.execPath} --input-type=module --eval ${script}`;
	expect(imported.stdout).toBe('function function');
});
