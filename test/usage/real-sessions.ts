import {join} from 'node:path';
import {expect} from 'vitest';
import {usageSchema, type UsageReport} from '../support/report-schemas.ts';
import {runCli} from '../support/cli.ts';
import {skill, writeFiles} from '../support/scratch.ts';
import type {SessionWriter} from '../support/sessions.ts';

export async function reportOf({scratch, model}: SessionWriter, ...flags: string[]): Promise<UsageReport> {
	const before = model.requests.length;
	const {json, exitCode} = await runCli(scratch, model, ['usage', '--json', ...flags]);
	expect([exitCode, model.requests.length]).toEqual([0, before]);
	return usageSchema.parse(json);
}

/** For each skill: by model, by slash, by subagents, the sessions that listed it, and its status. */
export function figuresOf({skills}: UsageReport): Record<string, unknown[]> {
	return Object.fromEntries(
		skills.map((one) => [one.name, [one.byModel, one.bySlash, one.bySubagent, one.offeredIn, one.status]]),
	);
}

export function candidatesOf({candidates}: UsageReport): unknown[][] {
	return candidates.map(({reason, skill, prompt, earlierPrompts}) => [reason, skill, prompt, earlierPrompts]);
}

/** Writes three sessions of the project and one of another, and checks what `usage` makes of them. */
export async function checkRealSessions(writer: SessionWriter): Promise<void> {
	const {top} = writer.scratch;
	const typed = await writer.interactive();
	await typed.send('Fill in the tax form [pdf]');
	await typed.send('Now merge the PDF documents and forms');
	await typed.send('Show me the sales');
	await typed.send('/charts by month');
	await typed.send('A wrong turn [pdf nope]');
	await typed.rewind();
	await typed.send('Hand this over {pdf}');
	await typed.send('/compact', /Compacted/);
	await typed.send('One more form [pdf]');
	await typed.send('/research tides', /research tides[^]*OK/);
	await typed.exit();
	const fork = await writer.interactive(['--continue', '--fork-session']);
	await fork.send('And a chart [charts]');
	await fork.send('/clear', /^(?![^]*And a chart)/);
	await fork.exit();
	const id = await writer.headless('Draw revenue histograms');
	await writer.headless('/deploy now', {args: ['--resume', id]});
	// Claude Code gives this path the same folder name as "my project".
	const other = join(top, 'my', 'project');
	writeFiles(other, {'.claude/skills/audit/SKILL.md': skill('Audit the books')});
	await writer.headless('Elsewhere [audit]', {cwd: other});

	const report = await reportOf(writer);
	expect(figuresOf(report)).toEqual({
		pdf: [3, 0, 1, 3, 'used'],
		charts: [1, 1, 0, 3, 'used'],
		research: [0, 1, 0, 3, 'used'],
		deploy: [0, 1, 0, 0, 'used'],
		idle: [0, 0, 0, 3, 'never-used'],
	});
	expect(report).toMatchObject({sessions: 3, skipped: {unknownRecords: 0, tornLines: 0, otherProjectFiles: 1}});
	expect(candidatesOf(report)).toEqual([
		['loaded-by-hand', 'charts', 'Show me the sales', 2],
		['fired', 'charts', 'And a chart [charts]', 3],
		['fired', 'pdf', 'One more form [pdf]', 1],
		['fired', 'pdf', 'A wrong turn [pdf nope]', 4],
		['fired', 'pdf', 'Fill in the tax form [pdf]', 0],
		['resembles', 'charts', 'Draw revenue histograms', 0],
	]);

	const typedOnly = await reportOf(writer, '--no-headless');
	expect([typedOnly.sessions, figuresOf(typedOnly).deploy]).toEqual([2, [0, 0, 0, 0, 'never-offered']]);
	const all = await reportOf(writer, '--user');
	expect([all.sessions, figuresOf(all).audit]).toEqual([4, [1, 0, 0, 1, 'used']]);
}
