import type {Case} from '../core/case.ts';
import {isFailing} from '../stats/rates.ts';
import {chosenVariant} from './find-variant.ts';
import type {Flags, Host} from './host.ts';
import {measureCases, type Measurement} from './measurement.ts';
import {openWithAfter, requireCases, requireSkills, type Opened} from './open-project.ts';
import {withSession} from './with-session.ts';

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
