import {readFileSync} from 'node:fs';
// The real claude loads each installed skill, and a scripted model runs the commands that it finds in the body.
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {addCommand, runCli} from '../support/cli.ts';
import {negative, pdfProject, positive} from '../support/pdf-project.ts';
import {runPlainClaude} from '../support/preset-project.ts';
import type {Report} from '../support/report.ts';
import {makeScratch, skill, type Scratch} from '../support/scratch.ts';
import {startModel, type Asked, type Script, type ScriptedModel} from '../support/scripted-model.ts';
import {skillCall, type Reply} from '../support/scripted-reply.ts';

const bash = (command: string): Reply => ({calls: [{name: 'Bash', input: {command, timeout: 240_000}}]});
const usage = {input: 1000, output: 10};
const timeout = 300_000;

/** What each Bash call of the conversation has printed. */
function outputsIn({body}: Asked): string[] {
	type Block = {type: string; id?: string; name?: string; tool_use_id?: string; content?: string};
	const blocks = body.messages.flatMap(({content}): Block[] => (typeof content === 'string' ? [] : content));
	return blocks
		.filter(({name}) => name === 'Bash')
		.map(({id}) => blocks.find((block) => block.tool_use_id === id)?.content ?? '');
}

function jsonIn(output: string): Report {
	const text = /^\{$.*^\}$/ms.exec(output)?.[0];
	if (!text) throw new Error(`No JSON in:\n${output}`);
	return JSON.parse(text) as Report;
}

async function runSession(scratch: Scratch, script: Script, prompt: string): Promise<ScriptedModel> {
	const model = await startModel(script);
	await runCli(scratch, model, ['skills', 'install', '--yes']);
	addCommand(scratch, model);
	await runPlainClaude(scratch, model, prompt, {flags: ['--allowedTools', 'Skill,Bash']});
	return model;
}

test('an agent calls skill-tune, and its commands take a failing case to a confirmed win', {timeout}, async () => {
	const request = 'My pdf skill misses tax returns. Tune it.';
	const missed = {id: 'tax', prompt: 'Complete my tax return', expect: 'pdf'};
	const holdout = {id: 'secret', prompt: 'Sign this tax paper', expect: 'pdf', tags: ['holdout']};
	const scratch = makeScratch({...pdfProject, 'cases/all.yaml': [positive, negative, missed, holdout]});
	let outputs: string[] = [];

	function tune(asked: Asked): Reply {
		if (asked.turn === 1) return {calls: [skillCall('skill-tune', 'pdf')]};
		outputs = outputsIn(asked);
		const commands = [...asked.text.matchAll(/```sh\n(.*?)\n *```/gs)].map(([, text = '']) =>
			text.replaceAll(/^ +/gm, ''),
		);
		const command = commands[outputs.length];
		if (!command) return {text: 'Done.'};
		const spending = outputs.slice(1).map(jsonIn);
		const values: Record<string, string> = {
			skill: /Tune the description of this skill: (.*)/.exec(asked.text)?.[1] ?? '',
			left: spending.reduce((left, {costUsd}) => left - costUsd, 2).toFixed(4),
			text: "'Fill in PDF and tax forms'",
		};
		return bash(
			`echo "inside: $CLAUDECODE"\n${command.replaceAll(/<([a-z]+)>/g, (_, name: string) => values[name] ?? '')}`,
		);
	}

	const shot = ({prompt, listing}: Asked): Reply => {
		const fits = prompt.includes('PDF') || (prompt.includes('tax') && listing.includes('tax forms'));
		return {calls: fits ? ['pdf'] : [], usage};
	};
	const model = await runSession(scratch, (asked) => (asked.prompt === request ? tune(asked) : shot(asked)), request);
	const [checked, before, suggested, applied] = outputs.map(jsonIn);

	expect(model.requests[0]?.listing).toContain("- skill-tune: Tunes a skill's description");
	expect(outputs.map((output) => output.includes('inside: 1'))).toEqual([true, true, true, true]);
	expect(checked).toHaveProperty(
		'skills',
		expect.arrayContaining([expect.objectContaining({name: 'pdf', status: 'full'})]),
	);
	expect(before?.costUsd).toBeGreaterThan(0);
	expect(before?.arms[0]?.cases.find(({id}) => id === 'tax')).toMatchObject({
		expectation: {expect: ['pdf']},
		file: 'cases/all.yaml',
		triage: [{cause: expect.any(String) as string, next: expect.any(String) as string}],
	});
	expect(suggested).toMatchObject({fix: {kind: 'description', confidence: 'confirmed', lost: 0}, applied: false});
	expect(applied).toMatchObject({applied: true, costUsd: 0});
	expect(readFileSync(join(scratch.project, '.claude/skills/pdf/SKILL.md'), 'utf8')).toContain('PDF and tax forms');
	expect(outputs.join('\n')).not.toContain(holdout.prompt);
});

test('/skill-eval gives the model its body, whose command quizzes a skill', {timeout}, async () => {
	const fact = 'Brew at 80 degrees';
	const scratch = makeScratch({'.claude/skills/tea/SKILL.md': skill('Tea notes') + fact, 'talk.txt': `${fact}.\n`});
	const questions = Array.from({length: 8}, (_, index) => ({
		prompt: `How hot is tea ${index}?`,
		answer: fact,
		expectations: [{fact, segment: 'talk', second: null}],
	}));
	let outputs: string[] = [];
	const script: Script = (asked) => {
		const [, operands, command] = /Quiz this skill: ([^\n]*).*?Run `([^`]+)`/s.exec(asked.text) ?? [];
		if (command) {
			outputs = outputsIn(asked);
			return outputs.length === 0 ? bash(`${command} ${operands}`) : {text: 'Done.'};
		}
		const system = JSON.stringify(asked.body.system);
		if (system.includes('You write a quiz')) return {text: JSON.stringify({questions})};
		if (system.includes('You check an')) return {text: JSON.stringify({pass: true, evidence: fact})};
		return asked.turn === 1 ? {calls: ['tea']} : {text: fact};
	};
	const model = await runSession(scratch, script, '/skill-eval tea --source talk.txt --yes --json');

	expect(model.requests[0]?.listing).not.toContain('skill-eval');
	expect(outputs.map(jsonIn)).toMatchObject([{schemaVersion: 1, score: 1}]);
});
