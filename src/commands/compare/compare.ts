import {requireSupported} from '../../agents/driver/project-problems.ts';
import {agentIdOf, type AgentId} from '../../core/agent-names.ts';
import type {Arm, Variant} from '../../core/arm.ts';
import {wantedSkills, type Case} from '../../core/case.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {UserError} from '../../core/problem.ts';
import {noLongerListed} from '../../diagnose/listing-status.ts';
import {targetsOf} from '../../engine/plan.ts';
import {mostDeeper} from '../../engine/scope.ts';
import {sentenceOf} from '../../report/comparison-words.ts';
import {runText} from '../../report/measurement-document.ts';
import {againstFirst, isSureLoss} from '../../report/moved-cases.ts';
import {failingNewCases} from '../../report/selection-words.ts';
import {withBranchNames} from '../../report/terminal/heading.ts';
import {plainText} from '../../report/text/line.ts';
import {modelFor} from '../../session/agents.ts';
import {findCaseChanges, type CaseChanges} from '../../session/case-changes.ts';
import {aheadNote, findSource, revisionsOf} from '../../session/find-variant.ts';
import type {Flags, Host} from '../../session/host.ts';
import {measurementJson} from '../../session/json/measurement.ts';
import type {RunReport} from '../../session/json/schemas.ts';
import {hasWorseArm, measureCases, measurementOf, type Measurement, type Tools} from '../../session/measurement.ts';
import {
	openWithAfter,
	requireCases,
	requireCasesWith,
	requireSkills,
	warnOfSkills,
	type Opened,
} from '../../session/open-project.ts';
import {selectChanged, withFurther} from '../../session/select-changed.ts';
import type {Session} from '../../session/session.ts';
import {withSession} from '../../session/with-session.ts';
import {exitCodeOf, exitCodes, type Outcome} from '../definition.ts';
import {prepareReports} from '../report-files.ts';
import {commands} from '../table.ts';
import {annotationsOf} from './annotations.ts';
import {sameVersionNotes} from './plugin-versions.ts';

type CompareRequest = Opened & {
	/** Undefined for a gate, whose cases may name a skill that only the baseline has. They are read once that is found. */
	readonly cases: readonly Case[] | undefined;
	readonly flags: Flags;
	readonly against: string | undefined;
	readonly changed: boolean;
	readonly hooks: readonly string[];
	/** Each agent with each of its models. */
	readonly takers: readonly {readonly agent: AgentId; readonly model: string}[];
};

type Arms = readonly [Arm, ...Arm[]];

export function readCompare(flags: Flags, host: Host): CompareRequest {
	const {against, changed, ...named} = parseFlags(commands.compare.options, flags);
	if (changed && against === undefined)
		throw new UserError('--changed needs a baseline to find the changes. Add --against, as in --against main...HEAD.');
	const opened = openWithAfter(flags, host, named.hooks);
	const hooks = named.hooks.length > 0 ? named.hooks : [opened.settings.hook];
	const takers = (named.agents.length > 0 ? named.agents : [opened.settings.agent]).flatMap((name) => {
		const models =
			named.models.length > 0 ? named.models : [modelFor(name, opened.settings, flags.model !== undefined)];
		if (name !== 'claude')
			for (const hook of hooks) requireSupported(name, opened.settings, {...opened.settings, hook});
		return models.map((model) => ({agent: agentIdOf(name), model}));
	});
	const isSingle = against === undefined && !opened.after && hooks.length * takers.length < 2;
	if (isSingle && !opened.project.options.others)
		throw new UserError(
			'A comparison needs two setups. Give --against <variant, git ref or folder>, --hooks a,b, --models a,b, --agents a,b, --with <folder> or --after <history file>.',
		);
	const isGate = against !== undefined && (changed || opened.settings.retest === true);
	(isGate ? warnOfSkills : requireSkills)(opened, host);
	return {...opened, cases: isGate ? undefined : requireCases(opened, host), flags, against, changed, hooks, takers};
}

function armsOf(session: Session, {hooks, takers, after}: CompareRequest, variants: readonly Variant[]): Arms {
	const setups = variants
		.flatMap(({snapshot, variant}) =>
			takers.flatMap((taker) => hooks.map((hook) => ({snapshot, variant, ...taker, hook}))),
		)
		.flatMap((setup) => (after ? [setup, {...setup, after}] : [setup]));
	const withOthers = setups.flatMap((setup) => [
		{...setup, variant: 'alone', others: undefined},
		{...setup, variant: 'together'},
	]);
	const all = setups.length > 1 ? setups : withOthers;
	const [first, ...later] = all.map((setup, index) => session.arm({...setup, poolKey: `arm ${index}`}));
	if (!first) throw new Error('A comparison needs an arm.');
	return [first, ...later];
}

function requireModels(session: Session, {takers}: CompareRequest): void {
	for (const {agent, model} of takers) session.requireUsable(model, {...session.where, agent});
}

/** A result that the free probes have decided. The empty plan still reports what the install tests found. */
async function withoutShots({session, measurer}: Tools, arms: Arms, cases: readonly Case[]): Promise<Measurement> {
	await measurer.measure(targetsOf(arms, cases, 0));
	const retested = session.settings.retest === true;
	return {...measurementOf(session, arms, cases, !session.closed), retested, needsNoShots: true};
}

/** `--changed` or `--retest` against a baseline. It takes only the shots that can change the result. */
async function measureGate(
	tools: Tools,
	request: CompareRequest,
	arms: Arms,
	{cases, caseChanges}: {readonly cases: readonly Case[]; readonly caseChanges: CaseChanges | undefined},
): Promise<Measurement> {
	const {session} = tools;
	const retests = request.settings.retest === true;
	await session.probes.runAll(arms);
	const [before, ...later] = measurementOf(session, arms, cases, true).arms;
	const unlisted = retests && before ? later.flatMap((after) => noLongerListed(before, after)) : [];
	if (unlisted.length > 0) {
		const own = cases.filter((item) => !item.skip && wantedSkills(item).some((name) => unlisted.includes(name)));
		return {...(await withoutShots(tools, arms, own)), unmeasured: cases.filter((item) => !own.includes(item))};
	}

	const selection = selectChanged(session, arms, cases, caseChanges);
	const reasons = new Map(selection.selected.map(({item, reason}) => [item, reason]));
	const options = {retests, isGate: true, caseChanges};
	if (request.changed && !selection.shared && selection.selected.every(({item}) => item.skip))
		return {...(await withoutShots(tools, arms, [...reasons.keys()])), selection};
	requireModels(session, request);
	if (request.changed) {
		const measurement = await measureCases(tools, arms, cases, {...options, reasons});
		const run = new Set(measurement.arms[0]?.results.map(({item}) => item.id));
		return {...measurement, selection: withFurther(selection, ({id}) => run.has(id))};
	}
	for (const item of selection.leftOut) reasons.set(item, 'sample');
	return measureCases(tools, arms, cases, cases.length > mostDeeper ? {...options, reasons} : options);
}

export function compare(request: CompareRequest, host: Host): Promise<Measurement> {
	const {against, variant, cases, project, settings, takers} = request;
	return withSession(request, host, async (session, measurer) => {
		const tools = {session, measurer, host};
		await Promise.all(takers.flatMap(({agent}) => (agent === session.where.agent ? [] : [session.addAgent(agent)])));
		if (cases) requireModels(session, request);
		const current =
			variant === undefined ? session.saveVariant(project.snapshot) : findSource(variant, session, project.options);
		const baseline = against === undefined ? undefined : findSource(against, session, project.options);
		const all = cases ?? requireCasesWith(request, baseline?.snapshot ?? current.snapshot, host);
		const caseChanges = baseline?.project && findCaseChanges(request, request.flags, baseline.project, all);
		const revisions = revisionsOf(request, current, baseline);
		const ahead = baseline && aheadNote(request, current, baseline);
		if (ahead) session.note(ahead);
		for (const note of baseline ? sameVersionNotes(baseline.snapshot, current.snapshot) : []) session.note(note);

		const arms = armsOf(session, request, baseline ? [baseline, current] : [current]);
		const measurement = await (cases
			? measureCases(tools, arms, cases, {retests: settings.retest === true, caseChanges})
			: measureGate(tools, request, arms, {cases: all, caseChanges}));
		return {...measurement, revisions, caseChanges};
	});
}

/** It stands however incomplete the rest of the measurement is. */
export function hasConfirmedLoss(measurement: Measurement): boolean {
	return measurement.retested === true && againstFirst(measurement).some(({moved}) => moved.some(isSureLoss));
}

function caseChangesJson(measurement: Measurement): RunReport['caseChanges'] {
	if (!measurement.caseChanges) return undefined;
	const {removed, excluded, relabelled, added} = measurement.caseChanges;
	const idsOf = (cases: readonly Case[]): string[] => cases.map(({id}) => id);
	return {
		removed: idsOf(removed),
		excluded: idsOf(excluded),
		relabelled: relabelled.map(({item}) => item.id),
		added: idsOf(added),
		failingNew: idsOf(failingNewCases(measurement)),
	};
}

/** The JSON of `compare`, with the sentence that its reports lead with. */
export function comparisonJson(measurement: Measurement): RunReport {
	return {
		...measurementJson(measurement),
		sentence: plainText(sentenceOf(withBranchNames(measurement))),
		caseChanges: caseChangesJson(measurement),
	};
}

export async function compareAction(flags: Flags, host: Host): Promise<Outcome<RunReport>> {
	const request = readCompare(flags, host);
	const writeReports = prepareReports(flags, host);
	const measurement = await compare(request, host);
	return {
		settings: request.settings,
		toJson: () => comparisonJson(measurement),
		toText: (width) => runText(measurement, width),
		annotations: annotationsOf(measurement, request.project.options.root),
		writeReports: () => writeReports(measurement),
		exitCode: hasConfirmedLoss(measurement) ? exitCodes.failed : exitCodeOf(measurement, hasWorseArm(measurement)),
	};
}
