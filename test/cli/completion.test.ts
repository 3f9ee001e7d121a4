import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {complete} from '../../src/cli/completion/candidates.ts';
import {splitWords} from '../../src/cli/completion/shells.ts';
import {makeProgram} from '../../src/cli/program.ts';
import {runCli} from '../support/cli.ts';
import {pdfProject} from '../support/pdf-project.ts';
import {makeScratch, readFiles, skill} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

const program = makeProgram();
const completionOf = (line: string) => complete(program, splitWords(line).words);
const offered = (line: string): string[] => completionOf(line).candidates.map(({text}) => text);

test.each([
	['', ['run', 'try', 'hook', 'skills', 'completion', 'help']],
	['--json hook ', ['list', 'install']],
	['help ', ['run']],
	['compare --', ['--against', '--no-reuse', '-C', '--help']],
	['run --agent ', ['claude', 'codex']],
	['run --context=p', ['clean', 'personal']],
	['eval --ablation ', ['none', 'with-without']],
	['compare --agents claude,', ['gemini']],
	['completion ', ['bash', 'zsh', 'fish']],
	['clean --results --', ['--yes']],
])('"%s" offers %j', (line, expected) => {
	expect(offered(line)).toEqual(expect.arrayContaining(expected));
});

test('no candidate is offered for free text, and no flag that the command ignores', () => {
	expect(['try ', 'run --shots ', 'try -- --', 'draft pdf ', 'nonsense '].flatMap(offered)).toEqual([]);
	expect(offered('hook list --')).not.toContain('--shots');
	expect(offered('skills install --')).not.toContain('--plugin');
});

test('paths are left to the shell', () => {
	const lines = ['-C ', 'run --cases ', 'run --junit=', 'run --claude ', 'try --after '];
	expect(lines.map((line) => completionOf(line).kind)).toEqual(['folders', 'files', 'files', 'files', 'files']);
});

test('names come from the project that -C or --user names, and nothing is written or started', async () => {
	const scratch = makeScratch(pdfProject, {'.claude/skills/diary/SKILL.md': skill('Keep a diary')});
	const model = await startModel();
	const before = [scratch.project, scratch.home].map((folder) => readFiles(folder));
	const answer = async (line: string) =>
		(await runCli(scratch, model, ['completion', 'fish', `--line=skillwatch ${line}`], {cwd: scratch.home})).stdout;

	expect(await answer('-C "../my project" try x --expect ')).toBe('words\npdf\nnone\n');
	expect(await answer(String.raw`try -C ~/../my\ project --forbid=`)).toBe('words\n--forbid=pdf\n');
	expect(await answer('ablate --user ')).toBe('words\ndiary\n');
	expect(await answer('hook install ')).toContain('\nforced-eval\n');
	expect([scratch.project, scratch.home].map((folder) => readFiles(folder))).toEqual(before);
	expect([existsSync(join(scratch.home, '.local')), model.requests]).toEqual([false, []]);
});

test('a broken project gives no error, and still has the names that can be read', async () => {
	const scratch = makeScratch({...pdfProject, 'skillwatch.yaml': 'shots: [', 'cases/all.yaml': '- {'});
	const model = await startModel();
	const answer = async (line: string) => {
		const {exitCode, stdout, stderr} = await runCli(scratch, model, [
			'completion',
			'bash',
			`--line=skillwatch ${line}`,
		]);
		return {exitCode, stdout, stderr};
	};

	expect(await answer('run --skill ')).toMatchObject({exitCode: 0, stdout: 'words\npdf\n', stderr: ''});
	expect(await answer('-C nowhere run --skill ')).toMatchObject({exitCode: 0, stdout: 'words\n', stderr: ''});
});

test('an unknown shell is a usage error that lists the known ones', async () => {
	const {exitCode, stderr} = await runCli(makeScratch(), await startModel(), ['completion', 'tcsh']);
	expect([exitCode, stderr]).toEqual([2, expect.stringContaining('bash, zsh, fish')]);
});

test("a plugin's skill is also offered by its bare name, and hook install offers only what it takes", () => {
	const {project} = makeScratch({
		'.claude-plugin/plugin.json': {name: 'expo'},
		'skills/deploy/SKILL.md': skill('Ship'),
	});
	expect(offered(`run -C '${project}' --skill `)).toEqual(['expo:deploy']);
	expect(offered(`run -C '${project}' --skill de`)).toContain('deploy');
	expect(offered(`run -C '${project}' --hook `)).toContain('project');
	expect(offered(`hook install -C '${project}' `)).not.toContain('project');
});
