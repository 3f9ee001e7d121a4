import {expect, test} from 'vitest';
import {runCli} from '../support/cli.ts';
import {callPdf, pdfCases, runOnce} from '../support/pdf-project.ts';
import {makeScratch, skill, type Files} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

const hooksOf = (command: string, event = 'UserPromptSubmit') => ({
	hooks: {[event]: [{hooks: [{type: 'command', command}]}]},
});

async function run(files: Files) {
	const model = await startModel(callPdf);
	const {json, stderr} = await runCli(makeScratch({...pdfCases(7), ...files}), model, runOnce);
	return {summary: json.arms[0].summary, said: stderr + JSON.stringify(json), sent: model.requests.length, model};
}

test.for([
	{fault: 'a program was not found', settings: hooksOf('no-such-program')},
	{fault: 'exited with code 1', settings: hooksOf('exit 1', 'SessionStart')},
	{fault: 'wrong JSON key', settings: hooksOf(`echo '{"context": "Use skills"}'`)},
])('no shot is sent when a hook fails on every prompt: $fault', async ({fault, settings}) => {
	const {summary, said, sent} = await run({'.claude/settings.json': settings});

	expect([sent, summary.errors]).toEqual([0, 7]);
	expect(said).toContain(fault);
});

test('a hook that fails on one prompt costs no shot, and leaves the others alone', async () => {
	const {summary, sent} = await run({'.claude/settings.json': hooksOf('! grep -q "PDF 0"')});

	expect([sent, summary.passed, summary.errors]).toEqual([6, 6, 1]);
});

test('a hook that needs the real key is not judged by the free test', async () => {
	const {summary} = await run({'.claude/settings.json': hooksOf('[ "$ANTHROPIC_API_KEY" != loopback ]')});

	expect(summary).toMatchObject({passed: 7, errors: 0});
});

// The staged copy has the first fault too. Staging rewrites the second away, so only the install test finds it.
test.for([{agents: ['./agents']}, {skills: 'skills/'}])(
	'a plugin with %j is left out with its hooks, and the other skills are measured',
	async (fault) => {
		const {summary, said, sent, model} = await run({
			'plugins/bad/.claude-plugin/plugin.json': {name: 'bad', ...fault},
			'plugins/bad/skills/slides/SKILL.md': skill('Make slides'),
			'plugins/bad/hooks/hooks.json': hooksOf('echo Use slides'),
		});

		expect([sent, summary.passed, summary.errors]).toEqual([7, 7, 0]);
		expect(model.requests.filter(({text}) => text.includes('slides'))).toEqual([]);
		expect(said).toContain('The plugin bad is left out');
	},
);
