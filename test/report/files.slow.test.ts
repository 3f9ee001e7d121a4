import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCli, type Finished} from '../support/cli.ts';
import {dummyKey} from '../support/environment.ts';
import {callPdf, negative, pdfProject, positive} from '../support/pdf-project.ts';
import {makeScratch, readFiles, skill, wiring, writeFiles, type Files, type Scratch} from '../support/scratch.ts';
import {startModel, type Script} from '../support/scripted-model.ts';

type Reported = Omit<Finished, 'json'> & {xml: string; md: string; html: string; all: string[]};

const pdf = (description: string): Files => ({'.claude/skills/pdf/SKILL.md': skill(description)});
const hook = (script: string): Files => ({
	'.claude/settings.json': {hooks: wiring({UserPromptSubmit: '"$CLAUDE_PROJECT_DIR"/.claude/hooks/say.sh'})},
	'.claude/hooks/say.sh': `#!/bin/sh\n${script}\n`,
});

async function report(scratch: Scratch, script: Script, command: string): Promise<Reported> {
	const flags = `${command} --junit out/new/r.xml --markdown out/new/r.md --html out/new/r.html`;
	const {exitCode, stdout, stderr} = await runCli(scratch, await startModel(script), flags.split(' '));
	const files = readFiles(join(scratch.project, 'out/new'));
	expect(Object.keys(files).toSorted()).toEqual(['r.html', 'r.md', 'r.xml']);
	const {'r.xml': xml = '', 'r.md': md = '', 'r.html': html = ''} = files;
	return {exitCode, stdout, stderr, xml, md, html, all: [xml, md, html]};
}

test('a run reports passes, failures, errors and skips apart, and says that it is incomplete', async () => {
	const blocker = hook('if grep -q "Break down"; then exit 2; fi');
	const more = ['Merge these', 'Break down', '/pdf now'].map((prompt) => ({prompt, expect: 'pdf'}));
	const scratch = makeScratch({...pdfProject, ...blocker, 'cases/all.yaml': [positive, ...more]});
	const {exitCode, xml, md, html, all} = await report(scratch, callPdf, 'run --shots 1');

	expect(exitCode).toBe(3);
	for (const text of all) expect(text).toContain('Incomplete');
	for (const text of [xml, html]) expect(text).toContain('50%, 1/2 (95% CI 9–91%); 1 error');
	expect(md).toMatch(/\| 50% \| 1\/2 \| 9–91% \|.* 1 error \|/);
	expect(xml).toContain('tests="5" failures="1" errors="2" skipped="1"');
	expect(xml).toMatch(/name="Merge these.*\s+<failure message="missed/);
	expect(xml).toMatch(/name="Break down.*\s+<error /);
	expect(md).toMatch(/^## Incomplete. 1 of 2 cases passed; 1 not measured\n/);
	expect(md).toContain('1 failing case');
	expect(html).toMatch(/default-src 'none'[^]*<svg[^]*class="matrix"[^]*Skill\(pdf\)/);
});

test('a comparison fails only on its verdicts, and shows the edit and what it lost', async () => {
	const scratch = makeScratch({...pdf('Vague forms'), 'cases/all.yaml': [positive]});
	writeFiles(join(scratch.top, 'old'), pdf('Sharp forms'));
	const script: Script = ({listing}) => (listing.includes('Sharp') ? {calls: ['pdf']} : {});
	const worse = await report(scratch, script, 'compare --against ../old --shots 8');

	expect(worse.exitCode).toBe(1);
	expect(worse.xml.match(/(?<=name=")[^"]*(?=" classname.*\s+<failure)/g)).toEqual(['verdict: all', 'verdict: pdf']);
	expect(worse.md).toMatch(
		/^## Worse overall\. Won 0, lost 1 \(not confirmed\)[^]*missed<\/b> ✓{8} → ✗{8}<br>Fill in this PDF form[^]*v1 against .* worse\n/,
	);
	for (const text of [worse.md, worse.html]) expect(text).toContain('<del>Sharp</del><ins>Vague</ins> forms');

	const failingInBoth = await report(scratch, script, 'compare --against v1 --shots 1');
	expect(failingInBoth.exitCode).toBe(0);
	expect(failingInBoth.xml).not.toContain('<failure');
});

test('offline results are marked as an estimate in every report', async () => {
	const {all} = await report(makeScratch(pdfProject), callPdf, 'run --shots 1 --model offline');
	for (const text of all) expect(text).toContain('offline estimate, not Claude');
});

test('hostile text stays text, and an echoed key is in no report and not in the store', async () => {
	const hostile = (from: string): string =>
		`<img/src=${from}> ]]> & | [a](//example.com) @octocat \u001B[2J\u009B1m\uFFFF\n# end`;
	const scratch = makeScratch({
		...pdf(hostile('description')),
		...hook(`echo '${hostile('hook')}'; echo "key $ANTHROPIC_API_KEY"; echo "$ANTHROPIC_API_KEY" >&2`),
		'cases/all.yaml': [{...negative, prompt: hostile('prompt')}],
	});
	writeFiles(join(scratch.top, 'old'), pdf('Plain'));
	const script: Script = ({text}) =>
		text.includes('src=hook') ? {text: `${dummyKey} ${hostile('reply')}`} : {calls: ['pdf']};
	const {exitCode, stdout, stderr, xml, md, html, all} = await report(
		scratch,
		script,
		'compare --against ../old --shots 1',
	);

	expect(exitCode).toBe(0);
	for (const from of ['prompt', 'description', 'reply', 'hook']) expect(html).toContain(`&#60;img/src=${from}&#62;`);
	for (const from of ['prompt', 'reply']) expect(xml).toContain(`&#60;img/src=${from}&#62;`);
	for (const text of [xml, html]) expect(text).not.toMatch(/<img|]]>|\uFFFF/);
	for (const from of ['prompt', 'description', 'hook']) expect(md).toContain(`<img/src=${from}>`);
	expect(md.replaceAll(/(`+)[^]*?\1/g, '')).not.toMatch(/<img|@octocat|example\.com|^# end/m);
	for (const text of [...all, stdout, stderr]) expect(text).not.toMatch(/(?![\n\t])\p{Cc}/u);

	const stored = Object.values(readFiles(join(scratch.project, '.skillwatch'))).join('\n');
	for (const text of [html, stored]) expect(text).toMatch(/key \[redacted]/);
	for (const text of [...all, stdout, stderr, stored]) expect(text).not.toContain(dummyKey);
});

test.for([
	['Daytona', 'DAYTONA_API_KEY'],
	['Claude Code', 'ANTHROPIC_AUTH_TOKEN'],
] as const)('the key of %s is redacted in a prompt and in a changed script', async ([, name]) => {
	const key = 'secret-0123456789';
	const cases = {'cases/all.yaml': [{prompt: `Sign in with ${key}`, expect: 'pdf'}]};
	const scratch = makeScratch({...pdf('Forms'), ...hook(`# token ${key}`), ...cases});
	writeFiles(join(scratch.top, 'old'), {...pdf('Forms'), ...hook('# token')});
	const flags = 'compare --against ../old --shots 1 --markdown out/r.md --html out/r.html --junit out/r.xml';
	await runCli(scratch, await startModel(), flags.split(' '), {env: {[name]: key}});

	const reports = Object.values(readFiles(join(scratch.project, 'out')));
	expect(reports.map((text) => [text.includes('[redacted]'), text.includes(key)])).toEqual(
		Array.from({length: 3}, () => [true, false]),
	);
});

test('a report with prompts from private sessions comes with a warning', async () => {
	const scratch = makeScratch({
		...pdfProject,
		'cases/mined/cases.yaml': [{prompt: 'Mine', expect: 'pdf', tags: ['mined']}],
	});
	expect((await report(scratch, callPdf, 'run --shots 1')).stderr).toContain('1 private prompt from your sessions');
	const {stderr, all} = await report(scratch, callPdf, 'run --shots 1 --skip-tag mined');
	expect([stderr, ...all].join()).not.toMatch(/private prompt|Mine/);
});

test.for([
	['a folder', '--html cases', /--html cases cannot be written/],
	['a path through a file', '--junit cases/all.yaml/r.xml', /--junit .* cannot be written/],
	['one file for two reports', '--junit r --html ./r', /--junit and --html both name/],
] as const)('%s is refused before any shot is sent', async ([, flags, message]) => {
	const model = await startModel();
	const {exitCode, stderr} = await runCli(makeScratch(pdfProject), model, ['run', ...flags.split(' ')]);

	expect(stderr).toMatch(message);
	expect({exitCode, requests: model.requests}).toEqual({exitCode: 2, requests: []});
});
