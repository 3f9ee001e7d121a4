import type {Arm} from '../core/arm.ts';
import {groupBy, unique} from '../core/lists.ts';
import {describeProblem, firstProblems, unmuted} from '../core/problem.ts';
import {Unfinished} from '../engine/consult.ts';
import type {Measurer} from '../engine/measurer.ts';
import {isLarge} from '../engine/plan.ts';
import {describePlan} from './describe-plan.ts';
import {requireYes, tell, type Host} from './host.ts';
import {measurerOf} from './measure.ts';
import type {Opened} from './open-project.ts';
import {Session} from './session.ts';

function noteInstallProblems({probes, settings, note}: Session, arms: readonly Arm[]): void {
	const found = arms.flatMap((arm) =>
		unmuted(probes.installProblems(arm), settings.mute).map((problem) => ({arm, text: describeProblem(problem)})),
	);
	const texts = [...groupBy(found, ({text}) => [text])].map(([text, same]) => {
		const variants = unique(same.map(({arm}) => arm.variant));
		return same.length === arms.length ? text : `In ${variants.join(' and ')}, ${text}`;
	});
	for (const text of firstProblems(texts)) note(text);
}

function reportingMeasurer(session: Session, {onEvent, confirm}: Host): Measurer {
	let reported = '';
	return measurerOf(session, {
		onTested: (arms) => noteInstallProblems(session, arms),
		async approve(jobs) {
			reported = '';
			onEvent({type: 'plan', shots: jobs.length, text: describePlan(jobs, session.budget)});
			// A script has nobody to ask, and the cap still holds.
			if (isLarge(jobs) && confirm)
				await requireYes({confirm}, session.settings.yes, 'Continue?', 'Nothing more was sent.');
			return true;
		},
		onProgress(progress) {
			const {wait} = session.scheduler.status;
			const key = `${progress.finished} ${wait?.until}`;
			if (key !== reported) onEvent({type: 'progress', ...progress, spending: session.status.spending, wait});
			reported = key;
		},
	});
}

/**
 * Runs a use case on a session of its own, and leaves no process behind however it ends. An abort stops the shots,
 * and `work` then goes on with what was measured.
 */
export async function withSession<Result>(
	{project, settings}: Opened,
	host: Host,
	work: (session: Session, measurer: Measurer) => Promise<Result>,
): Promise<Result> {
	const {signal, agent, onEvent} = host;
	const onMessage: Parameters<typeof Session.open>[2]['onMessage'] = (text, level) => tell(host, text, level);
	const session = await Session.open(project, settings, {watching: false, onMessage, agent});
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
		return await work(session, reportingMeasurer(session, host));
	} catch (error) {
		if (!(error instanceof Unfinished)) throw error;
		throw new Unfinished(session.status.stopped ?? `${error.message.replace(/\.$/, '')}.`);
	} finally {
		signal?.removeEventListener('abort', close);
		await session.close();
	}
}
