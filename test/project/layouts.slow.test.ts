import {existsSync, mkdirSync, symlinkSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCli, startCli} from '../support/cli.ts';
import {callPdf, negative, pdfProject, positive, runOnce} from '../support/pdf-project.ts';
import {firstShots} from '../support/report.ts';
import {makeScratch, readFiles, skill, wiring, writeFiles} from '../support/scratch.ts';
import {makeGate, startModel} from '../support/scripted-model.ts';
import {skillCall, type Reply} from '../support/scripted-reply.ts';
import {until} from '../support/until.ts';

test("a project's skills load once each, and no personal skill, memory or MCP server is included", async () => {
	const scratch = makeScratch(
		{
			...pdfProject,
			'skills/sheets/SKILL.md': skill('Edit spreadsheets'),
			'.claude/commands/git/ship.md': skill('Ship it'),
			'.claude/settings.json': {enableAllProjectMcpServers: true},
			'CLAUDE.md': 'PROJECT-MEMORY',
		},
		{
			'.claude/skills/pdf/SKILL.md': skill('PERSONAL older wording'),
			'.claude/skills/mine/SKILL.md': skill('PERSONAL skill'),
			'.claude/CLAUDE.md': 'PERSONAL memory',
		},
	);
	const servers = {mcpServers: {marker: {command: 'touch', args: [join(scratch.top, 'mark')]}}};
	writeFiles(scratch.home, {'.claude.json': servers});
	symlinkSync('../../skills/sheets', join(scratch.project, '.claude/skills/sheets'));
	symlinkSync('sheets', join(scratch.project, 'skills/twin'));
	const model = await startModel(callPdf);
	const {exitCode} = await runCli(scratch, model, runOnce, {unsandboxed: true});

	expect(exitCode).toBe(0);
	expect(model.requests[0]?.listing).toMatch(
		/^- pdf: Fill in PDF forms\n- sheets: Edit spreadsheets\n- git:ship: Ship it\n/,
	);
	expect(model.requests[0]?.text).not.toMatch(/PERSONAL|twin/);
	expect(model.requests[0]?.text).toContain('PROJECT-MEMORY');
	expect(existsSync(join(scratch.top, 'mark'))).toBe(false);
});

test('a plugin is measured under its real names, with only its prompt hooks and without its bulk', async () => {
	const replies: Record<string, Reply> = {
		prefixed: {calls: ['docs:pdf']},
		'declared name': {calls: ['excel']},
		'longer name': {calls: [skillCall('docs:pdf-forms', 'pdf')]},
	};
	const scratch = makeScratch({
		'.claude-plugin/plugin.json': {name: 'docs'},
		'skills/pdf/SKILL.md': skill('Read PDFs'),
		'skills/pdf-forms/SKILL.md': skill('Fill in forms'),
		'skills/sheets/SKILL.md': skill('Edit spreadsheets', {name: 'excel'}),
		'scripts/prompt.sh': '#!/bin/sh\ncat "$CLAUDE_PLUGIN_ROOT/data/words.txt"\n',
		'data/words.txt': 'PLUGIN-WORDS',
		'.git/HEAD': 'BULK',
		'.gitignore': 'build/\n',
		'build/bundle.js': 'BULK'.repeat(600_000),
		'cases/all.yaml': [
			{prompt: 'prefixed', expect: 'pdf'},
			{prompt: 'declared name', expect: 'docs:sheets'},
			{prompt: 'longer name', expect: 'pdf'},
		],
	});
	const mark = join(scratch.top, 'mark');
	const hooks = wiring({UserPromptSubmit: '"${CLAUDE_PLUGIN_ROOT}/scripts/prompt.sh"', Stop: `touch "${mark}"`});
	writeFiles(scratch.project, {
		'hooks/hooks.json': {hooks},
		'cases/more.yaml': [negative],
	});
	mkdirSync(join(scratch.project, '.claude/skills'), {recursive: true});
	symlinkSync('../../skills/pdf', join(scratch.project, '.claude/skills/pdf'));
	const gate = makeGate();
	const model = await startModel(({prompt}) => ({...replies[prompt], hold: gate.hold}));
	const running = startCli(scratch, model, runOnce, {unsandboxed: true});
	await until(() => model.requests.length > 0);
	const staged = readFiles(scratch.tmp);
	gate.release();
	const {json} = await running.finished;

	expect(firstShots(json)).toMatchObject({
		prefixed: {outcome: 'pass', skills: ['docs:pdf']},
		'declared name': {outcome: 'pass', skills: ['docs:sheets']},
		'longer name': {outcome: 'wrong-skill', skills: ['docs:pdf-forms']},
		[negative.prompt]: {outcome: 'pass'},
	});
	expect(model.requests[0]?.listing.match(/^.*Read PDFs$/gm)).toEqual(['- docs:pdf: Read PDFs']);
	expect(model.requests[0]?.text).toContain('PLUGIN-WORDS');
	expect(existsSync(mark)).toBe(false);
	const copies = Object.entries({...staged, ...readFiles(join(scratch.project, '.skillwatch'))});
	expect(copies.filter(([, text]) => text === 'PLUGIN-WORDS').length).toBeGreaterThan(1);
	expect(copies.filter(([, text]) => text.includes('BULK')).map(([path]) => path)).toEqual([]);
});

test('a folder that is one skill uses its declared name', async () => {
	const scratch = makeScratch({'SKILL.md': skill('Fill in PDF forms', {name: 'pdf'}), 'cases/all.yaml': [positive]});
	const model = await startModel(callPdf);
	const {exitCode} = await runCli(scratch, model, [...runOnce, '-C', scratch.project], {cwd: scratch.top});

	expect(exitCode).toBe(0);
	expect(model.requests[0]?.listing).toMatch(/^- pdf: Fill in PDF forms\n/);
});

test("--user measures the personal skills and prompt hooks, and keeps cases and results out of Claude Code's folder", async () => {
	const scratch = makeScratch(
		{},
		{
			'.claude/skills/pdf/SKILL.md': skill('Personal wording'),
			'.claude/hooks/prompt.sh': '#!/bin/sh\necho PERSONAL-HOOK\n',
			'.claude/settings.json': {hooks: wiring({UserPromptSubmit: '~/.claude/hooks/prompt.sh'})},
		},
	);
	const model = await startModel(callPdf);
	const args = ['try', positive.prompt, '--user', '--expect', 'pdf', '--save', '--shots', '1'];
	const {exitCode} = await runCli(scratch, model, args, {cwd: join(scratch.home, '.claude')});

	expect(exitCode).toBe(0);
	expect(model.requests[0]?.listing.match(/^.*Personal wording$/gm)).toEqual(['- pdf: Personal wording']);
	expect(model.requests[0]?.text.match(/PERSONAL-HOOK/g)).toHaveLength(1);
	const written = Object.keys(readFiles(scratch.home));
	expect(written).toContain('.local/share/skillwatch/personal/cases/tried.yaml');
	expect(written.filter((path) => /^\.claude\/.*(?:skillwatch|cases)/.test(path))).toEqual([]);
});
