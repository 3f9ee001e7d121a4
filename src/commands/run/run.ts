import type {Case} from '../../core/case.ts';
import {isFailing} from '../../stats/rates.ts';
import {chosenVariant} from '../../app/find-variant.ts';
import type {Flags, Host} from '../../app/host.ts';
import {measureCases, type Measurement} from '../../app/measurement.ts';
import {openWithAfter, requireCases, requireSkills, type Opened} from '../../app/open-project.ts';
import {withSession} from '../../app/with-session.ts';
import type {Outcome} from '../definition.ts';
import {measurementJson} from '../../app/json/measurement.ts';
import type {RunReport} from '../../app/json/schemas.ts';
import {runText} from '../../report/terminal/run.ts';
import {prepareReports} from '../../report/write-files.ts';
import {exitCodeOf} from '../exit-codes.ts';

export type RunRequest = Opened & {readonly cases: readonly Case[]};

/** Reads the project and checks the options. It starts nothing. */
export function readRun(flags: Flags, host: Host, hooks?: readonly string[]): RunRequest {
	const opened = openWithAfter(flags, host, hooks);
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

export function hasFailingCase({arms, threshold}: Measurement): boolean {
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
