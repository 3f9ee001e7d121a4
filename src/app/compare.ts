import * as z from 'zod';
import {commaList} from '../core/lists.ts';
import {UserError} from '../core/problem.ts';
import {compareBySkill} from '../stats/compare.ts';
import {chosenVariant, findVariant} from './find-variant.ts';
import type {Flags, Host} from './host.ts';
import {diffsAgainstFirst, measureCases, retestsOf, type Measurement} from './measurement.ts';
import {openProject, requireCases, requireSkills} from './open-project.ts';
import {names, parseFlags} from '../core/parse-flags.ts';
import type {RunRequest} from './run.ts';
import {withSession} from './with-session.ts';

export type CompareRequest = RunRequest & {
	readonly against: string | undefined;
	readonly hooks: readonly string[];
	readonly models: readonly string[];
};

const list = names.transform((values) => commaList(...values));
const ownFlags = z.object({hooks: list, models: list, against: z.string('must be text').optional()});

export function readCompare(flags: Flags, host: Host): CompareRequest {
	const {against, ...named} = parseFlags(ownFlags, flags);
	const opened = openProject(flags, named.hooks);
	const hooks = named.hooks.length > 0 ? named.hooks : [opened.settings.hook];
	const models = named.models.length > 0 ? named.models : [opened.settings.model];
	if (against === undefined && hooks.length * models.length < 2) {
		throw new UserError(
			'A comparison needs two arms. Give --against <variant, git ref or folder>, --hooks a,b or --models a,b.',
		);
	}
	requireSkills(opened, host);
	return {...opened, cases: requireCases(opened, host), against, hooks, models};
}

export function compare(request: CompareRequest, host: Host): Promise<Measurement> {
	const {against, hooks, models, cases, project} = request;
	return withSession(request, host, (session, measurer) => {
		for (const model of models) session.requireUsable(model);
		const current = chosenVariant(session, request);
		const variants = against === undefined ? [current] : [findVariant(against, session, project.options), current];
		const differences = variants
			.flatMap((variant) => models.flatMap((model) => hooks.map((hook) => ({...variant, model, hook}))))
			.map((difference, index) => ({...difference, poolKey: `arm ${index}`}));
		const arms = session.arms({poolKey: '', ...current}, differences);
		return measureCases({session, measurer, host}, arms, cases, {retests: request.settings.retest === true});
	});
}

/** It stands however incomplete the rest of the measurement is. */
export function hasConfirmedLoss(measurement: Measurement): boolean {
	return (
		measurement.retested === true &&
		retestsOf(measurement).some(({lost, unlisted}) => lost.length + unlisted.length > 0)
	);
}

export function hasWorseArm(measurement: Measurement): boolean {
	return diffsAgainstFirst(measurement)
		.flatMap(compareBySkill)
		.some(({verdict}) => verdict === 'worse');
}
