import {expect, test} from 'vitest';
import {catchAll} from '../../src/diagnose/explain-shots.ts';
import {plainText} from '../../src/report/text/line.ts';
import {labelOptions} from '../../src/ui/actions/edit.ts';
import {reproduceCommand} from '../../src/ui/pages/triage-parts.ts';
import {triageText} from '../../src/ui/pages/triage.ts';
import {triageOf} from '../../src/watch/page-data.ts';
import {runCases} from '../../src/watch/run-menu.ts';
import {viewOf} from '../../src/watch/selectors.ts';
import {goDeeper, keepTried, tryPrompt} from '../../src/watch/side-runs.ts';
import {findSkill, tryDescription} from '../../src/watch/variants.ts';
import {dummyKey} from '../support/environment.ts';
import {makeScratch, readFiles, skill, wiring} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import type {Reply} from '../support/scripted-reply.ts';
import {startFakeWatch, startWatch} from '../support/watch.ts';
import {callByLastWord, describePdf, pdfFile, split, wordProject} from '../support/word-project.ts';

const causes: [prompt: string, wanted: string, reply: Reply, said: RegExp][] = [
	['hidden', 'manual', {}, /Not listed\n.*manual/],
	['long', 'wordy', {}, /Description cut\n.*wordy/],
	['rival', 'pdf', {calls: ['sheet']}, /Taken by sheet.*Can merge +│ Can sum/s],
	['rotate pages', 'pdf', {text: 'Turn it round.'}, /Answered directly.*"Turn it round\.".*pdf lacks: rotate, pages/s],
	['look', 'pdf', {calls: [{name: 'Bash', input: {command: 'ls'}}]}, /Used another tool first.*\n.*Bash.*ls/],
	['fancy', 'pdf', {calls: ['pdf-wizard']}, /Invented a name.*\n.*"pdf-wizard"/],
	['merge nothing', 'none', {calls: ['pdf']}, /pdf fired, and must not.*\n.*merge/],
	['crash-hook', 'pdf', {}, /Hook failed.*no such rule/s],
	['block-hook', 'pdf', {}, /Hook blocked the prompt.*not today/s],
	['dropped', 'pdf', {error: 500, retryAfter: 0}, /Run error.*Nothing was measured/s],
];

test('each cause of a failure is named, with its evidence, a next step and a command', async () => {
	const hook = [
		'#!/bin/sh',
		'case "$(cat)" in',
		'*crash-hook*) echo "no such rule" >&2; exit 1 ;;',
		'*block-hook*) echo "not today" >&2; exit 2 ;;',
		'esac\n',
	];
	const scratch = makeScratch({
		...wordProject,
		'.claude/skills/sheet/SKILL.md': skill('Can sum'),
		'.claude/skills/manual/SKILL.md': skill('By hand', {'disable-model-invocation': true}),
		'.claude/skills/wordy/SKILL.md': skill('Many words. '.repeat(200).trim()),
		'.claude/hooks/gate.sh': hook.join('\n'),
		'.claude/settings.json': {hooks: wiring({UserPromptSubmit: '"$CLAUDE_PROJECT_DIR"/.claude/hooks/gate.sh'})},
		'cases/all.yaml': causes.map(([prompt, wanted]) => ({prompt, expect: wanted})),
	});
	const model = await startModel(({prompt}) => causes.find(([known]) => known === prompt)?.[2] ?? {});
	const watching = await startWatch(scratch, model);
	await runCases(watching.loop);
	await watching.idle();

	for (const [prompt, , , said] of causes) {
		expect.soft(watching.page('triage', prompt)).toMatch(said);
		expect.soft(watching.page('triage', prompt)).toMatch(/Next: .*skillwatch run .*--case/s);
	}
});

test('a description that the listing budget drops is named as the cause, and warned of on saving', async () => {
	const watching = await startWatch(makeScratch({...wordProject, 'cases/all.yaml': [split]}), await startModel());
	await watching.save({
		...describePdf('Can split '.repeat(50).trim()),
		'.claude/settings.json': {skillListingBudgetFraction: 0.0001},
	});

	expect(watching.loop.state.notice).toMatchObject({level: 'warning', text: expect.stringContaining(pdfFile)});
	expect(watching.page('triage', split.prompt)).toContain('Description dropped');
});

test('after three wordings it says that wording has not moved it, and a catch-all is the control', async () => {
	const scratch = makeScratch({...wordProject, 'cases/all.yaml': [split]});
	const model = await startModel(({listing}) => (listing.includes(catchAll) ? {calls: ['pdf']} : {}));
	const watching = await startWatch(scratch, model);
	const {loop, save, idle, row} = watching;

	await save(describePdf('Splits files'));
	expect(watching.page('triage', split.prompt)).not.toContain('Wording has not moved it');
	await save(describePdf('Use to split'));
	expect(watching.page('triage', split.prompt)).toMatch(/Wording has not moved it.*catch-all.*compare hooks/s);

	await tryDescription(loop, findSkill(loop, 'pdf'), catchAll, [row(split.prompt).item]);
	await idle();
	expect(row(split.prompt).result.rate).toBe(1);
	expect(readFiles(scratch.project)[pdfFile]).toBe(skill('Use to split'));
});

test('with three turns the project can be read, and a later Skill call counts', async () => {
	const scratch = makeScratch({...wordProject, 'notes.txt': 'Written in the notes', 'cases/all.yaml': [split]});
	const model = await startModel(({turn}) =>
		turn > 2 ? {} : {calls: [turn === 1 ? {name: 'Read', input: {file_path: 'notes.txt'}} : 'pdf']},
	);
	const watching = await startWatch(scratch, model);
	const {loop, idle, row} = watching;
	await runCases(loop);
	await idle();

	await goDeeper(loop, row(split.prompt).item);
	await idle();

	expect(watching.page('triage', split.prompt)).toMatch(
		/Used another tool first.*With 3 turns.*pass.*Read.*Skill\(pdf\)/s,
	);
	expect(JSON.stringify(model.requests.at(-1)?.body.messages)).toContain('Written in the notes');
	expect(row(split.prompt).result.rate).toBe(0);
});

test('a typed prompt gets new shots, and keeps them when it is kept as a case', async () => {
	const model = await startModel(callByLastWord);
	const {loop, idle, change, row} = await startWatch(makeScratch(describePdf('Can merge')), model);

	await tryPrompt(loop, 'Would you merge');
	await idle();
	expect(() => keepTried(loop, 'pfd')).toThrow(/pdf/);
	keepTried(loop, 'pdf');
	await change({});
	await idle();

	expect(row('Would you merge').result).toMatchObject({passed: 1, measured: 1});
	expect(model.requests).toHaveLength(1);
});

test('a catch-all control that does not fire is not answered with advice on wording', async () => {
	const scratch = makeScratch({...wordProject, 'cases/all.yaml': [split]});
	const watching = await startWatch(scratch, await startModel(() => ({})));
	const {loop, idle, row} = watching;
	await tryDescription(loop, findSkill(loop, 'pdf'), catchAll, [row(split.prompt).item]);
	await idle();

	expect(watching.page('triage', split.prompt)).toMatch(/catch-all description did not fire.*compare hooks/s);
	expect(watching.page('triage', split.prompt)).not.toContain("Add the prompt's words");
});

test('thinking and text before the choice are shown and stored, bounded and without the credential', async () => {
	const replies: Record<string, Reply> = {
		thinks: {thinking: `A sheet fits. ${dummyKey}`, text: 'Let me sum.', calls: ['sheet']},
		hidden: {thinking: '', calls: ['sheet']},
		long: {thinking: 'Hm. '.repeat(5000), calls: ['sheet']},
		direct: {calls: ['sheet']},
	};
	const scratch = makeScratch({
		...wordProject,
		'.claude/skills/sheet/SKILL.md': skill('Can sum'),
		'cases/all.yaml': Object.keys(replies).map((prompt) => ({prompt, expect: 'pdf'})),
	});
	const {loop, idle, page, row, close} = await startWatch(
		scratch,
		await startModel(({prompt}) => replies[prompt] ?? {}),
	);
	await runCases(loop);
	await idle();

	expect(page('triage', 'thinks')).toMatch(
		/Before its choice.*\nthought A sheet fits\. \[redacted]\n.*"Let me sum\."\n.*Skill\(sheet\)/,
	);
	expect(page('triage', 'hidden')).toContain('the model thought first, but the API did not send that text');
	expect(page('triage', 'direct')).not.toContain('thought');
	expect(row('long').result.shots[0]?.shot.thinking).toHaveLength(8000);
	await close();
	const stored = Object.values(readFiles(scratch.project)).join('\n');
	expect(stored).toContain('A sheet fits.');
	expect(stored).not.toContain(dummyKey);
});

test('at 80×24 the cause, the next step and the guess come first, and rivals follow in full', async () => {
	const prompt = `${'Some long background. '.repeat(40)}sum`;
	const describe = (name: string): string => skill(`${'Many words. '.repeat(70)}End of ${name}.`);
	const scratch = makeScratch({
		[pdfFile]: describe('pdf'),
		'.claude/skills/sheet/SKILL.md': describe('sheet'),
		'.claude/skills/pdf/evals/evals.json': {
			evals: [prompt, 'quiet'].map((text, id) => ({id, prompt: text, expected_output: 'Done'})),
		},
	});
	const model = await startModel((asked) => (asked.prompt === prompt ? {calls: ['sheet']} : {}));
	const {loop, idle, row} = await startFakeWatch(scratch, model);
	await runCases(loop);
	await idle();
	const linesOf = (text: string): string[] => triageText(viewOf(loop), triageOf(loop, row(text)), 76).map(plainText);

	const lines = linesOf(prompt);
	expect(lines.slice(0, 18).join('\n')).toMatch(
		/\(guessed\).*Taken by sheet.*Next: .*is a guess.*Wrong label\? Press L/s,
	);
	expect(lines.join(' ').replaceAll(/[\s│]+/g, ' ')).toMatch(/End of pdf\..*End of sheet\./);
	expect(lines.filter(({length}) => length > 76)).toEqual([]);
	expect(labelOptions(viewOf(loop), row('quiet').result).map(({label}) => label)).toEqual([
		'The guess is right',
		'Expect no skill',
	]);
});

test('the command that reproduces a case loads the same plugins', async () => {
	const scratch = makeScratch({
		'plugins/office/skills/pdf/SKILL.md': skill('Can merge'),
		'plugins/kitchen/skills/tea/SKILL.md': skill('Can brew'),
		'cases/all.yaml': '- {id: merge, prompt: Please merge, expect: pdf}',
	});
	const {loop} = await startFakeWatch(scratch, await startModel(callByLastWord), {plugin: ['office']});
	const commands = loop.state.cases.map((item) => reproduceCommand(viewOf(loop), item));
	expect(commands).toEqual([expect.stringContaining('--plugin office --case merge')]);
});
