import {join} from 'node:path';
import {expect, test} from 'vitest';
import {descendantsOf, survivors} from '../support/processes.ts';
import {makeScratch, readFiles, writeFiles, type Scratch} from '../support/scratch.ts';
import {makeGate, startModel} from '../support/scripted-model.ts';
import {startInTerminal, type Terminal} from '../support/terminal.ts';
import {until} from '../support/until.ts';
import {callByLastWord, merge, wordProject} from '../support/word-project.ts';

const flags = ['--shots', '1', '-j', '1'];
const taken = {screen: 'alternate', cursorShown: false, mouse: true, paste: true};
const given = {screen: 'normal', cursorShown: true, mouse: false, paste: false};

async function hasModes(terminal: Terminal, modes: typeof taken): Promise<void> {
	await until(() => JSON.stringify(terminal.modes()) === JSON.stringify(modes)).catch(() => {});
	expect(terminal.modes()).toEqual(modes);
}

function storedShots({project}: Scratch): string[] {
	const text = Object.values(readFiles(join(project, '.skillwatch/shots'))).join('\n');
	return text.split('\n').filter((line) => line.includes('"latencyMs"'));
}

test('mouse reports are never keys, and quitting turns them off', async () => {
	const model = await startModel(callByLastWord);
	const terminal = startInTerminal(makeScratch(wordProject), model, flags);
	await terminal.shows(/Skills/);
	await hasModes(terminal, taken);

	// As keys, the data of the X10 reports would quit.
	terminal.type('\u001B[<0;3;5M\u001B[<0;3;5m\u001B[<65;3;5M\u001B[M#aa\u001B[M qq');
	terminal.resize(100, 30);
	await terminal.shows(/^(?:.*\n){29}.*\? help/);
	terminal.type('\u0003');

	expect(await terminal.ended()).toMatchObject({exitCode: 130});
	expect(terminal.modes()).toEqual(given);
	expect(model.requests).toHaveLength(0);
});

test.for([
	['--no-mouse', {}, ['--no-mouse']],
	['skillwatch.yaml', {'skillwatch.yaml': 'mouse: false'}, []],
] as const)('%s leaves the mouse to the terminal', async ([, files, args]) => {
	const terminal = startInTerminal(makeScratch({...wordProject, ...files}), await startModel(), args);
	await terminal.shows(/Skills/);
	await until(() => terminal.modes().paste);
	expect(terminal.modes()).toEqual({...taken, mouse: false});
});

test.for(['Ctrl-Z', 'SIGTSTP'])('%s stops the job, fg redraws, and the running shot is taken again', async (how) => {
	const scratch = makeScratch({...wordProject, 'cases/all.yaml': [merge]});
	const gate = makeGate();
	const model = await startModel(({index}) => ({calls: ['pdf'], hold: index === 0 ? gate.hold : undefined}));
	const terminal = startInTerminal(scratch, model, flags, {shell: true});
	terminal.type('skillwatch\r');
	await terminal.shows(/Skills/);
	terminal.type('r');
	await terminal.shows(/y same as/);
	terminal.type('y');
	await until(() => model.open === 1);

	if (how === 'Ctrl-Z') terminal.type('\u001A');
	else process.kill(descendantsOf(terminal.pid)[0]?.pid ?? Number.NaN, 'SIGTSTP');
	await terminal.shows(/Stopped/);
	expect(terminal.modes()).toEqual(given);
	expect(storedShots(scratch)).toEqual([]);
	terminal.resize(120, 40);
	terminal.type('fg\r');

	await terminal.shows(/^(?:.*\n){39}.*\? help/);
	await hasModes(terminal, taken);
	await until(() => storedShots(scratch).length > 0);
	expect(storedShots(scratch)).toEqual([expect.stringContaining('"name":"pdf"')]);
	expect(model.requests).toHaveLength(2);

	terminal.type('\u001A');
	await terminal.shows(/Stopped.*Stopped/s);
	const family = descendantsOf(terminal.pid);
	terminal.type('kill %1\r');
	await until(() => survivors(family).length === 0);
	expect(terminal.modes()).toEqual(given);
});

test('the editor gets a plain terminal and all keys, also across Ctrl-Z', async () => {
	const scratch = makeScratch(wordProject);
	writeFiles(scratch.top, {editor: '#!/bin/sh\necho editing\nread line\necho "got $line"\nread line\n'});
	const env = {EDITOR: join(scratch.top, 'editor')};
	const terminal = startInTerminal(scratch, await startModel(), flags, {shell: true, env});
	terminal.type('skillwatch\r');
	await terminal.shows(/Skills/);

	terminal.type('e');
	await terminal.shows(/editing/);
	expect(terminal.modes()).toEqual(given);
	terminal.type('\u001A');
	await terminal.shows(/Stopped/);
	terminal.type('fg\rword\r');
	await terminal.shows(/got word/);
	terminal.type('\r');

	await terminal.shows(/Skills/);
	await hasModes(terminal, taken);
});

test.for([
	['an uncaught exception', 'throw new Error("planted")', 3],
	['an unhandled rejection', 'Promise.reject(new Error("planted"))', 3],
	[
		'an error in rendering',
		`const {max} = Math;
		Math.max = (...values) => { if (values.includes(77)) throw new Error("planted"); return max(...values); };
		process.stdout.columns = 77;
		process.stdout.emit("resize")`,
		3,
	],
	['SIGTERM', 'process.kill(process.pid, "SIGTERM")', 130],
	['SIGHUP', 'process.kill(process.pid, "SIGHUP")', 130],
] as const)('after %s the terminal is restored, and no process is left', async ([, code, exitCode]) => {
	const scratch = makeScratch(wordProject);
	writeFiles(scratch.top, {'fault.cjs': `process.on('SIGUSR2', () => { ${code}; });`});
	const gate = makeGate();
	const model = await startModel(() => ({hold: gate.hold}));
	const env = {NODE_OPTIONS: `--require ${join(scratch.top, 'fault.cjs')}`};
	const terminal = startInTerminal(scratch, model, flags, {env});
	await terminal.shows(/Skills/);
	terminal.resize(200, 50);
	terminal.type('r');
	await terminal.shows(/y same as/);
	terminal.type('y');
	await until(() => model.open === 1);
	const family = descendantsOf(terminal.pid);

	process.kill(terminal.pid, 'SIGUSR2');

	expect(await terminal.ended()).toMatchObject({exitCode});
	expect(terminal.modes()).toEqual(given);
	expect(terminal.rows().join('\n').includes('skillwatch has a bug: Error: planted')).toBe(exitCode === 3);
	await until(() => survivors(family).length === 0);
});
