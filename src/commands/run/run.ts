import {buffer} from 'node:stream/consumers';
import type * as z from 'zod';
import type {Arm} from '../../core/arm.ts';
import type {Case} from '../../core/case.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {UserError} from '../../core/problem.ts';
import {decodeText} from '../../core/text.ts';
import {nameResolver} from '../../project/cases/skill-names.ts';
import {typedCase} from '../../project/cases/written-case.ts';
import {saveCase, triedFile} from '../../project/edit/save-case.ts';
import {findDestination} from '../../project/edit/write-file.ts';
import {runText} from '../../report/measurement-document.ts';
import {tryText} from '../../report/terminal/run.ts';
import {chosenVariant} from '../../session/find-variant.ts';
import {mayWrite, tell, type Flags, type Host} from '../../session/host.ts';
import {measurementJson} from '../../session/json/measurement.ts';
import type {RunReport} from '../../session/json/schemas.ts';
import {measureCases, type Measurement} from '../../session/measurement.ts';
import {openWithAfter, requireCases, requireSkills, type Opened} from '../../session/open-project.ts';
import type {Session} from '../../session/session.ts';
import {withSession} from '../../session/with-session.ts';
import {isFailing} from '../../stats/rates.ts';
import {exitCodeOf, type Outcome} from '../definition.ts';
import {prepareReports} from '../report-files.ts';
import {commands} from '../table.ts';

export type RunRequest = Opened & {readonly cases: readonly Case[]};

/** Reads the project and checks the options. It starts nothing. */
export function readRun(flags: Flags, host: Host): RunRequest {
	const opened = openWithAfter(flags, host);
	requireSkills(opened, host);
	return {...opened, cases: requireCases(opened, host)};
}

export function run(request: RunRequest, host: Host): Promise<Measurement> {
	return withSession(request, host, (session, measurer) => {
		session.requireUsable(request.settings.model);
		const arm = session.arm({poolKey: 'run', after: request.after, ...chosenVariant(session, request)});
		return measureCases({session, measurer, host}, [arm], request.cases);
	});
}

function hasFailingCase({arms, threshold}: Measurement): boolean {
	return arms.some(({results}) => results.some((result) => isFailing(result, threshold)));
}

export async function runAction(flags: Flags, host: Host): Promise<Outcome<RunReport>> {
	const request = readRun(flags, host);
	const writeReports = prepareReports(flags, host);
	const measurement = await run(request, host);
	return {
		settings: request.settings,
		toJson: () => measurementJson(measurement),
		toText: (width) => runText(measurement, width),
		writeReports: () => writeReports(measurement),
		exitCode: exitCodeOf(measurement, hasFailingCase(measurement)),
	};
}

/** Without an expectation, a prompt has nothing to pass or fail. */
type TryRequest = Opened & Omit<z.infer<typeof commands.try.options>, 'after'> & {readonly hasExpectation: boolean};

export function readTry(flags: Flags, host: Host): TryRequest {
	const options = parseFlags(commands.try.options, flags);
	const hasExpectation = options.expect.length + options.forbid.length > 0;
	if (options.save && !hasExpectation)
		throw new UserError('--save needs --expect <skill>, --expect none or --forbid <skill>.');
	if (options.save && flags.after !== undefined)
		throw new UserError('--save keeps no history. Leave out --after, or write the case with "history: <file>".');
	const opened = openWithAfter(flags, host);
	requireSkills(opened, host);
	typedCase(options.prompt, [], []);
	return {...options, after: undefined, ...opened, hasExpectation};
}

/** A name that is not the project's may be one that the agent lists, such as a built-in skill. A saved case cannot name those. */
async function triedCase({probes, results}: Session, arm: Arm, request: TryRequest): Promise<Case> {
	const {prompt, expect, forbid, save, project} = request;
	const {skills} = project.snapshot;
	const isOwn = [...expect, ...forbid].every((name) => name === 'none' || !nameResolver(skills)(name).fault);
	if (isOwn || save) return typedCase(prompt, expect, skills, forbid);
	await probes.run(arm);
	const listed = results.observe(arm).probe?.listing ?? [];
	const unwritten = {kind: 'command', file: '', staged: '', description: '', surface: ''} as const;
	const others = listed
		.filter(({name}) => !skills.some((skill) => skill.name === name))
		.map(({name, aliases}) => ({...unwritten, name, aliases}));
	return typedCase(prompt, expect, [...skills, ...others], forbid);
}

/** Takes new shots of one prompt. */
export function tryPrompt(request: TryRequest, host: Host): Promise<Measurement> {
	const {project, settings, expect, save, after} = request;
	return withSession(request, host, async (session, measurer) => {
		const variant = chosenVariant(session, request);
		const arm = session.arm({poolKey: 'try', after, ...variant, view: 'added', readsWholeAnswers: true});
		const item = await triedCase(session, arm, request);
		session.requireUsable(settings.model);
		if (!after) session.keepTried(item);
		// "none" forbids every skill, also those that are added later.
		const forbid = expect.includes('none') ? [] : item.forbid;
		if (save && !settings.dryRun && (await mayWrite(host, settings.yes, [findDestination(session.root, triedFile)])))
			tell(host, `Saved as a case in ${saveCase(project, item.prompt, item.expect, forbid)}.`);
		return measureCases({session, measurer, host}, [arm], [item]);
	});
}

async function readPrompt(host: Host): Promise<string> {
	if (process.stdin.isTTY) tell(host, 'Type the prompt, and then press Ctrl-D on an empty line.', 'status');
	return decodeText(await buffer(process.stdin))
		.replaceAll(/\r\n?/g, '\n')
		.trim();
}

export async function tryAction(flags: Flags, host: Host, operand?: string): Promise<Outcome<RunReport>> {
	const prompt = operand === '-' ? await readPrompt(host) : (operand ?? flags.prompt);
	const request = readTry({...flags, prompt}, host);
	const {settings, hasExpectation} = request;
	const measurement = await tryPrompt(request, host);
	return {
		settings,
		toJson: () => measurementJson(measurement, hasExpectation),
		toText: (width) => tryText(measurement, hasExpectation, width),
		exitCode: exitCodeOf(measurement, hasExpectation && hasFailingCase(measurement)),
	};
}
