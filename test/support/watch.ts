import {onTestFinished} from 'vitest';
import type {Agent} from '../../src/agents/agent.ts';
import type {Settings} from '../../src/core/settings.ts';
import {readSettings} from '../../src/project/config.ts';
import {readProject} from '../../src/project/project.ts';
import {plainText} from '../../src/report/text/line.ts';
import {frameOf} from '../../src/ui/frame.ts';
import {initialFocus, type PageName} from '../../src/ui/input/focus.ts';
import type {WatchLoop} from '../../src/watch/loop.ts';
import {openWatch} from '../../src/watch/open.ts';
import {askRun} from '../../src/watch/run-menu.ts';
import {viewOf, type CaseRow} from '../../src/watch/selectors.ts';
import type {EnvironmentOptions} from './environment.ts';
import {askingModel, fakeAgent} from './fake-agent.ts';
import {writeFiles, type Files, type Scratch} from './scratch.ts';
import type {ScriptedModel} from './scripted-model.ts';
import {enterEnvironment} from './session.ts';
import {until} from './until.ts';

export type Watching = {
	readonly loop: WatchLoop;
	/** All that it has said, oldest first. */
	readonly notices: string[];
	/** Waits until the files as last read are on screen and nothing is left to run. */
	readonly idle: () => Promise<unknown>;
	/** Changes the project, and waits until the watcher has seen it. */
	readonly change: (files: Files | (() => void)) => Promise<void>;
	/** `change`, and then `idle`. */
	readonly save: (files: Files | (() => void)) => Promise<void>;
	readonly row: (prompt: string) => CaseRow;
	/** The text of a page, with the cursor on the case that has this prompt. */
	readonly page: (name: PageName, prompt?: string) => string;
	readonly close: () => Promise<void>;
};

function isIdle(loop: WatchLoop): boolean {
	const {project, live, running, observed, sideRuns} = viewOf(loop);
	const {scheduler, results} = loop.session;
	const others = Object.values(sideRuns).flatMap(({arms}) => arms.map((arm) => results.observe(arm)));
	const probed = [observed, ...others].every(({probe, probeFailure}) => probe ?? probeFailure);
	return probed && live.snapshot.id === project.snapshot.id && !running && scheduler.isIdle;
}

/** The watch loop in this process, at one shot a case, one at a time and with no retest, unless `flags` say otherwise. */
export async function startWatch(
	scratch: Scratch,
	model: ScriptedModel,
	flags: Partial<Settings> = {},
	options?: EnvironmentOptions & {agent?: Agent},
): Promise<Watching> {
	enterEnvironment(scratch, model, options);
	const settings = {...readSettings(scratch.project, {}), shots: 1, concurrency: 1, retest: false, ...flags};
	const project = readProject({root: scratch.project, user: false, hookFiles: [], cases: [], hooks: [settings.hook]});
	const notices: string[] = [];
	let settled = false;
	const opened = await openWatch(project, settings, {
		agent: options?.agent,
		attach(loop) {
			loop.on('notice', ({text}) => notices.push(text));
			loop.on('settled', () => (settled = true));
		},
	});
	const {loop} = opened;
	let closing: Promise<void> | undefined;
	const close = (): Promise<void> => (closing ??= opened.close());
	onTestFinished(close);
	await until(() => settled);

	const idle = (): Promise<unknown> => until(() => isIdle(loop));
	const change: Watching['change'] = async (files) => {
		const said = notices.length;
		if (typeof files === 'function') files();
		else writeFiles(scratch.project, files);
		await until(() => notices.length > said);
	};
	return {
		loop,
		notices,
		idle,
		change,
		close,
		async save(files) {
			await change(files);
			await idle();
		},
		page(name, prompt) {
			const view = viewOf(loop);
			const caseId = (view.all.find(({item}) => item.prompt === prompt) ?? view.all[0])?.item.id;
			const {page} = frameOf(loop, view, {...initialFocus, page: name, caseId}, {width: 164, height: 30});
			return (page?.lines ?? []).map(plainText).join('\n');
		},
		row(prompt) {
			const row = viewOf(loop).all.find(({item}) => item.prompt === prompt);
			if (!row) throw new Error(`No case has the prompt "${prompt}".`);
			return row;
		},
	};
}

/** The same on a fake agent, for tests of the loop itself. */
export function startFakeWatch(
	scratch: Scratch,
	model: ScriptedModel,
	flags: Partial<Settings> = {},
): Promise<Watching> {
	return startWatch(scratch, model, flags, {agent: fakeAgent(askingModel(model), flags.context)});
}

/** Says yes to the open question. */
export function agree(loop: WatchLoop): void {
	if (!loop.state.question) throw new Error('Nothing was asked.');
	loop.answer(true);
}

/** Opens the Run menu, and takes the first choice with such a label. */
export async function chooseRun(loop: WatchLoop, label: RegExp, listed = loop.state.cases): Promise<void> {
	await askRun(loop, listed, () => {});
	const labels = loop.state.question?.choices?.map((choice) => choice.label) ?? [];
	const choice = labels.findIndex((one) => label.test(one));
	if (choice === -1) throw new Error(`The Run menu has only: ${labels.join('; ')}`);
	await loop.answer(true, choice);
}
