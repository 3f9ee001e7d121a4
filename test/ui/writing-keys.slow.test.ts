import {expect, test} from 'vitest';
import {runCases} from '../../src/watch/run-menu.ts';
import {makeScratch, readFiles, skill} from '../support/scratch.ts';
import {showWorkbench} from '../support/screen.ts';
import {startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {startFakeWatch, startWatch} from '../support/watch.ts';
import {callByLastWord, describePdf, pdfFile} from '../support/word-project.ts';

const cases = '# Mine\n- prompt: Please chart\n  expect: pdf # unsure\n- prompt: Please merge\n  expect: pdf\n';

async function open(start = startFakeWatch) {
	const scratch = makeScratch({
		...describePdf('Can merge'),
		'.claude/skills/sheet/SKILL.md': skill('Can chart'),
		'cases/all.yaml': cases,
	});
	const drafted = JSON.stringify({cases: ['Fill it in', 'Sign it'].map((prompt) => ({prompt, kind: 'generic'}))});
	const model = await startModel((asked) =>
		asked.prompt.startsWith('Please') ? callByLastWord(asked) : {text: drafted},
	);
	const watching = await start(scratch, model);
	await runCases(watching.loop);
	await watching.idle();
	const files = (): Record<string, string> =>
		Object.fromEntries(Object.entries(readFiles(scratch.project)).filter(([name]) => !name.startsWith('.skillwatch')));
	return {...watching, model, files, screen: await showWorkbench(watching.loop)};
}

test.for([
	['Expect sheet', /expect: sheet # unsure/, /expects sheet.*Every shot passed/s],
	['Accept', /any: \[pdf, sheet\]/, /Every shot passed/],
	['no skill', /expect: none # unsure/, /expects no/],
] as const)(
	'"%s" in the Label menu corrects a label in its own file after a yes, and not after a no',
	async ([choice, written, shown]) => {
		const key = `L${choice}\r`;
		const {screen, files, model} = await open();
		const before = files();
		screen.type('\r', key);
		await screen.shows(/Write to cases\/all\.yaml/);
		screen.type('n');
		await screen.shows(/Nothing was done/);
		expect(files()).toEqual(before);

		screen.type(key, 'y');
		await screen.shows(shown);
		expect(files()['cases/all.yaml']).toMatch(written);
		expect(files()['cases/all.yaml']).toMatch(/^# Mine\n.*- prompt: Please merge\n {2}expect: pdf\n$/s);
		expect(model.requests).toHaveLength(2);
	},
);

test('the Label menu does nothing while the cursor is on no case', async () => {
	const {screen, loop} = await open();
	screen.type('L');
	await screen.shows(/Move to a case first/);
	expect(loop.state.question).toBeUndefined();
});

test('w writes the description that i tried, and then restores the earlier variant', async () => {
	const {screen, files, idle} = await open();
	const before = files();
	screen.type('ji', ' chart\r');
	await screen.shows(/v2 is not saved.*won\? Please chart/s);
	await idle();
	expect(files()).toEqual(before);

	screen.type('wy');
	await screen.shows(/The files now hold v2/);
	expect(files()).toEqual({...before, [pdfFile]: skill('Can merge chart')});

	screen.type('vGwy');
	await until(() => files()[pdfFile] === before[pdfFile]);
	expect(files()).toEqual(before);
});

test('s keeps a tried prompt as a case, with the skill that fired offered first', async () => {
	const {screen, files, idle} = await open();
	screen.type('tPlease do chart\r');
	await screen.shows(/╭ Try.*Skill\(sheet\)/s);
	await idle();
	screen.type('s');
	await screen.shows(/▸ sheet +fired ×1/);
	screen.type('\r');
	await screen.shows(/of 3 cases/);
	expect(files()['cases/tried.yaml']).toMatch(/Please do chart.*expect: sheet/s);
});

test('w writes the drafted cases that were kept', async () => {
	const {screen, files} = await open(startWatch);
	screen.type('jD');
	await screen.shows(/y yes/);
	screen.type('y');
	await screen.shows(/Fill it in.*Sign it/s);
	screen.type('j w');
	await screen.shows(/Write 1 model-labelled case to cases\/pdf\.yaml/);
	screen.type('y');
	await screen.shows(/╭ Skills/);
	expect(files()['cases/pdf.yaml']).toContain('Fill it in');
	expect(files()['cases/pdf.yaml']).not.toContain('Sign it');
});

test.for([
	['y', true],
	['n', false],
] as const)('w writes a fix, and keeps the cases that were drafted for it: %s', async ([key, isKept]) => {
	const {screen, files} = await open(startWatch);
	screen.type('jS');
	await screen.shows(/y yes/);
	screen.type('y');
	await screen.shows(/w write/);
	screen.type('w');
	await screen.shows(/Keep the 2 model-labelled cases with the fix/);
	screen.type(key);
	await screen.shows(/Write .* to .*SKILL\.md/s);
	screen.type('y');
	await screen.shows(/╭ Skills/);
	expect(files()[pdfFile]).not.toBe(skill('Can merge'));
	expect('cases/pdf.yaml' in files()).toBe(isKept);
});
