import {existsSync, mkdirSync, readdirSync} from 'node:fs';
import {join, win32} from 'node:path';
import {execa} from 'execa';
import {expect, test} from 'vitest';
import {withoutMemoryAbove} from '../../../../src/agents/claude-code/staging/guard.ts';
import {packagedClaude} from '../../../support/claude.ts';
import {runCli, startCli} from '../../../support/cli.ts';
import {bubblewrapWorks, environmentFor} from '../../../support/environment.ts';
import {logIn} from '../../../support/login.ts';
import {callPdf, pdfCases, pdfProject, positive, runOnce} from '../../../support/pdf-project.ts';
import {makeScratch, readFiles, skill, wiring, writeFiles} from '../../../support/scratch.ts';
import {makeGate, startModel} from '../../../support/scripted-model.ts';
import {until} from '../../../support/until.ts';

const modes = bubblewrapWorks ? [true, false] : [true];

test.for(modes)('no command changes the home folder, or leaves a socket (unsandboxed: %s)', async (unsandboxed) => {
	const graded = {...positive, graders: [{type: 'regex', name: 'ok', pattern: 'OK'}]};
	const withHistory = {prompt: 'Now the PDF', expect: 'pdf', history: [{user: 'Hello'}, {assistant: 'Hi'}]};
	const scratch = makeScratch(
		{
			...pdfCases(3),
			'cases/more.yaml': [graded, withHistory],
			'.claude/settings.json': {hooks: wiring({SessionStart: 'echo Start'})},
		},
		{'.claude/backups/.claude.json.backup.1': {}, '.claude/settings.json': {model: 'opus'}},
	);
	const model = await startModel(({lastPrompt, turn}) =>
		turn === 1 || lastPrompt.startsWith('Now') ? {calls: ['pdf']} : {},
	);
	const login = logIn(scratch, model, {state: {skillUsage: {other: {usageCount: 1, lastUsedAt: 1}}}});
	// Claude Code puts its sockets here if it is set.
	const XDG_RUNTIME_DIR = join(scratch.top, 'run');
	mkdirSync(XDG_RUNTIME_DIR);
	const home = () => [new Set(readdirSync(scratch.home, {recursive: true, encoding: 'utf8'})), readFiles(scratch.home)];
	const before = home();

	for (const command of [['check'], ['try', 'A PDF'], runOnce, ['eval', '--runs', '2']]) {
		const {exitCode, stdout, stderr} = await runCli(scratch, model, command, {
			env: {...login.env, XDG_RUNTIME_DIR},
			unsandboxed,
		});
		expect([command, exitCode && stderr + stdout, home()]).toEqual([command, 0, before]);
	}
	const sockets = join(XDG_RUNTIME_DIR, 'cc-socks');
	expect([existsSync(sockets) ? readdirSync(sockets) : [], readdirSync(scratch.tmp)]).toEqual([[], []]);
});

test("an overfull listing keeps the skills that the user has used, and a hook finds the user's files", async () => {
	const long = (name: string) => [`.claude/skills/${name}/SKILL.md`, skill(`About ${name}. ${'Words. '.repeat(200)}`)];
	const names = Array.from({length: 30}, (_, index) => `s${index + 10}`);
	const command = 'cat "$CLAUDE_CONFIG_DIR/hint.txt" "$CLAUDE_CONFIG_DIR/skills/mine/hint.txt"';
	const scratch = makeScratch(
		{
			...pdfProject,
			...Object.fromEntries(names.map(long)),
			'.claude/settings.json': {hooks: wiring({UserPromptSubmit: command})},
		},
		{'.claude/hint.txt': 'FIRST ', '.claude/skills/mine/hint.txt': 'SECOND'},
	);
	writeFiles(scratch.home, {'.claude.json': {skillUsage: {s39: {usageCount: 9, lastUsedAt: Date.now()}}}});
	const model = await startModel(callPdf);
	await runCli(scratch, model, runOnce);

	expect(model.requests[0]?.listing.match(/About s3[89]/g)).toEqual(['About s39']);
	expect(model.requests[0]?.text).toContain('FIRST SECOND');
});

test("a waiting process is not among the user's sessions, and refuses their messages", async () => {
	const {hold, release} = makeGate();
	const [scratch, model] = [makeScratch(pdfProject), await startModel(() => ({calls: ['pdf'], hold}))];
	const options = {env: logIn(scratch, model).env, unsandboxed: true};
	const running = startCli(scratch, model, runOnce, options);
	await until(() => model.requests.length > 0);
	const env = environmentFor(scratch, model, options);
	const {stdout} = await execa(packagedClaude, ['agents', '--json'], {cwd: scratch.top, env, extendEnv: false});
	const settings = Object.entries(readFiles(scratch.tmp)).filter(([path]) => path.endsWith('guard.json'));
	release();
	await running.finished;

	expect(JSON.parse(stdout)).toEqual([]);
	expect(settings.map(([, text]) => JSON.parse(text).crossSessionInbound)).toEqual(['refuse']);
});

test('a CLAUDE.md above the copy is not loaded', async () => {
	const [scratch, model] = [makeScratch({...pdfProject, 'CLAUDE.md': 'OWN-MEMORY'}), await startModel(callPdf)];
	writeFiles(scratch.top, {
		'CLAUDE.md': 'OTHER-MEMORY',
		'temp (x86)/.claude/CLAUDE.md': 'OTHER-MEMORY',
		'temp (x86)/CLAUDE.md': 'OTHER-MEMORY',
	});
	const env = {TMPDIR: join(scratch.top, 'temp (x86)')};
	await runCli(scratch, model, [...runOnce, '--context', 'project'], {env, unsandboxed: true});

	expect(model.requests[0]?.text.match(/\w+-MEMORY/g)).toEqual(['OWN-MEMORY']);
	expect(withoutMemoryAbove(String.raw`C:\Users\Temp`, win32).claudeMdExcludes).toEqual(
		['C:/Users/Temp', 'C:/Users', 'C:'].flatMap((folder) => [`${folder}/*.md`, `${folder}/.claude/**`]),
	);
});
