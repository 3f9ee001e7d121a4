import type {Arm} from '../core/arm.ts';
import {groupBy, unique} from '../core/lists.ts';
import {describeProblem, firstProblems, unmuted, UserError} from '../core/problem.ts';
import {UntrustedError} from '../core/trust.ts';
import {Unfinished} from '../engine/consult.ts';
import type {LaterStep} from '../engine/forecast.ts';
import type {Measurer} from '../engine/measurer.ts';
import type {Job} from '../engine/plan.ts';
import {Approval, DryRunEnd} from './approval.ts';
import {summarizePlan} from './describe-plan.ts';
import {requireYes, tell, type Host} from './host.ts';
import {schemaVersion} from './json/schemas.ts';
import {measurerOf} from './measure.ts';
import type {Opened} from './open-project.ts';
import {Session, type SessionOptions} from './session.ts';
import {askForTrust, requireTrust, type Trust} from './trust.ts';

const noCredentialNote = 'There is no credential, so shots that were stored with one are counted as missing.';

function noteInstallProblems({probes, settings, note}: Session, arms: readonly Arm[]): void {
	const found = arms.flatMap((arm) =>
		unmuted(probes.installProblems(arm), settings.mute)
			.filter(({severity}) => severity !== 'note')
			.map((problem) => ({arm, text: describeProblem(problem)})),
	);
	const texts = [...groupBy(found, ({text}) => [text])].map(([text, same]) => {
		const variants = unique(same.map(({arm}) => arm.variant));
		return variants.length === unique(arms.map(({variant}) => variant)).length
			? text
			: `In ${variants.join(' and ')}, ${text}`;
	});
	for (const text of firstProblems(texts)) note(text);
}

function dryRunEnd(
	session: Session,
	notes: readonly string[],
	jobs: readonly Job[] = [],
	later: readonly LaterStep[] = [],
): DryRunEnd {
	const {settings, budget} = session;
	const all = [...notes, ...(jobs.some(({arm}) => arm.provider.billing === 'none') ? [noCredentialNote] : [])];
	const plan = summarizePlan(session, jobs, later);
	return new DryRunEnd({schemaVersion, dryRun: true, ...plan, costUsd: budget.spentUsd, notes: all}, settings.json);
}

/** In a dry run that has found nothing to take, this ends the command before it prints or writes a result. */
export function endIfDryRun(session: Session, notes: readonly string[] = []): void {
	if (session.settings.dryRun) throw dryRunEnd(session, notes);
}

function reportingMeasurer(session: Session, host: Host): Measurer {
	const {onEvent, confirm} = host;
	const {yes, dryRun} = session.settings;
	const approval = new Approval();
	let reported = '';
	return measurerOf(session, {
		onTested: (arms) => noteInstallProblems(session, arms),
		async approve(jobs, {later, consent} = {}) {
			if (dryRun) throw dryRunEnd(session, consent ? [consent] : [], jobs, later);
			reported = '';
			const plan = summarizePlan(session, jobs, later);
			if (consent) tell(host, consent);
			onEvent({type: 'plan', ...plan});
			// A script has nobody to ask about a large plan, and the cap still holds.
			const asks = approval.mustAsk(plan, jobs, later) && confirm !== undefined;
			if (consent) await requireYes(host, yes, 'Continue?', 'Nothing was sent.');
			else if (asks) await requireYes(host, yes, 'Continue?', 'Nothing more was sent.');
			return true;
		},
		onProgress(progress) {
			const {wait} = session.scheduler.status;
			const key = `${progress.finished} ${progress.step} ${wait?.until}`;
			if (key !== reported) onEvent({type: 'progress', ...progress, spending: session.status.spending, wait});
			reported = key;
		},
	});
}

async function openSession({project, settings, storeRoot}: Opened, host: Host, trust?: Trust): Promise<Session> {
	const {agent, confirm} = host;
	const onMessage: SessionOptions['onMessage'] = (text, level) => tell(host, text, level);
	const options = {watching: false, onMessage, agent, confirm, storeRoot, checkArm: trust?.checkArm};
	try {
		return await Session.open(project, settings, options);
	} catch (error) {
		const lacksKey = error instanceof UserError && error.code === 'NO_CREDENTIAL';
		if (!settings.dryRun || settings.sandbox === 'local' || !lacksKey) throw error;
		tell(host, `${error.message} This plan is for shots on this machine.`, 'warning');
		return Session.open(project, {...settings, sandbox: 'local'}, options);
	}
}

// A git ref or a stored variant may have hooks of its own. A use case builds those arms first, so it can start again.
async function askingForTrust<Result>(work: () => Promise<Result>, host: Host, trust?: Trust): Promise<Result> {
	try {
		return await work();
	} catch (error) {
		if (!trust || !(error instanceof UntrustedError)) throw error;
		await askForTrust(trust, error.items, host);
		return askingForTrust(work, host, trust);
	}
}

/**
 * Runs a use case on a session of its own, and leaves no process behind however it ends. An abort stops the shots,
 * and `work` then goes on with what was measured. A dry run always ends by throwing `DryRunEnd`.
 */
export async function withSession<Result>(
	opened: Opened,
	host: Host,
	work: (session: Session, measurer: Measurer) => Promise<Result>,
): Promise<Result> {
	const {signal, onEvent} = host;
	const trust = opened.isTrustSettled ? undefined : await requireTrust(opened, host);
	const session = await openSession(opened, host, trust);
	const close = (): void => void session.close();
	signal?.addEventListener('abort', close);
	session.scheduler.on('shot', ({job: {arm, item}, classified}) => {
		if (!classified) return;
		const {outcome, skills, reason} = classified;
		onEvent({type: 'shot', caseId: item.id, variant: arm.variant, outcome, skills, reason});
	});
	try {
		signal?.throwIfAborted();
		onEvent({type: 'start'});
		const result = await askingForTrust(() => work(session, reportingMeasurer(session, host)), host, trust);
		endIfDryRun(session);
		return result;
	} catch (error) {
		if (!(error instanceof Unfinished)) throw error;
		throw new Unfinished(session.status.stopped ?? `${error.message.replace(/\.$/, '')}.`);
	} finally {
		signal?.removeEventListener('abort', close);
		await session.close();
		onEvent({type: 'end', spending: session.status.spending});
	}
}
