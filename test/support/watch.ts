import {onTestFinished} from 'vitest';
import type {Settings} from '../../src/core/settings.ts';
import {readSettings} from '../../src/project/config.ts';
import {readProject} from '../../src/project/project.ts';
import type {Bench} from '../../src/watch/state.ts';
import {boardOf, type CaseRow} from '../../src/watch/selectors.ts';
import {openBench} from '../../src/watch/open.ts';
import type {EnvironmentOptions} from './environment.ts';
import {enterEnvironment} from './session.ts';
import {writeFiles, type Files, type Scratch} from './scratch.ts';
import type {ScriptedModel} from './scripted-model.ts';
import {until} from './until.ts';

export type Watching = {
	readonly bench: Bench;
	/** All that it has said, oldest first. */
	readonly notices: string[];
	/** Waits until the files as last read are on screen and nothing is left to run. */
	readonly idle: () => Promise<unknown>;
	/** Changes the project, and waits until the watcher has seen it. */
	readonly change: (files: Files | (() => void)) => Promise<void>;
	/** `change`, and then `idle`. */
	readonly save: (files: Files | (() => void)) => Promise<void>;
	readonly row: (prompt: string) => CaseRow;
	readonly close: () => Promise<void>;
};

function isIdle({project, live, shown, running, rig}: Bench): boolean {
	const probed = (shown.arm.probe ?? shown.arm.probeFailure) !== undefined;
	return probed && live.snapshot.id === project.snapshot.id && !running && rig.engine.batches.length === 0;
}

/** The watch loop in this process, at one shot a case and one at a time unless `flags` say otherwise. */
export async function startBench(
	scratch: Scratch,
	model: ScriptedModel,
	flags: Partial<Settings> = {},
	options?: EnvironmentOptions,
): Promise<Watching> {
	enterEnvironment(scratch, model, options);
	const settings = {...readSettings(scratch.project, {}), shots: 1, concurrency: 1, ...flags};
	const project = readProject({root: scratch.project, user: false, hookFiles: [], cases: [], hooks: [settings.hook]});
	const notices: string[] = [];
	let settled = false;
	const opened = await openBench(project, settings, (bench) => {
		bench.on('notice', ({text}) => notices.push(text));
		bench.on('settled', () => (settled = true));
	});
	const {bench} = opened;
	let closing: Promise<void> | undefined;
	const close = (): Promise<void> => (closing ??= opened.close());
	onTestFinished(close);
	await until(() => settled);

	const idle = (): Promise<unknown> => until(() => isIdle(bench));
	const change: Watching['change'] = async (files) => {
		const said = notices.length;
		if (typeof files === 'function') files();
		else writeFiles(scratch.project, files);
		await until(() => notices.length > said);
	};
	return {
		bench,
		notices,
		idle,
		change,
		close,
		async save(files) {
			await change(files);
			await idle();
		},
		row(prompt) {
			const row = boardOf(bench).all.find(({item}) => item.prompt === prompt);
			if (!row) throw new Error(`No case has the prompt "${prompt}".`);
			return row;
		},
	};
}

/** Says yes to the open question. */
export function agree(bench: Bench): void {
	const {question} = bench;
	if (!question) throw new Error('Nothing was asked.');
	bench.question = undefined;
	question.onYes();
}
