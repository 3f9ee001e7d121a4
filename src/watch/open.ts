import {messageOf} from '../core/problem.ts';
import {localLabel, offlineModel} from '../core/runner.ts';
import type {Settings} from '../core/settings.ts';
import {Session} from '../app/session.ts';
import {noCasesMessage, noSkillsMessage, type Project} from '../project/project.ts';
import {ProjectWatcher} from '../project/watcher.ts';
import {Bench} from './state.ts';
import {runCases, warmUp} from './runs.ts';
import {reread} from './saves.ts';

export type OpenBench = {readonly bench: Bench; close(): Promise<void>};

// How far back to look for results to show as stale.
const recentVariants = 10;

function greeting(bench: Bench, fellBack: boolean): string | undefined {
	const {project, rig, cases, live} = bench;
	if (project.snapshot.skills.length === 0) return noSkillsMessage(project.options);
	if (fellBack)
		return 'No credential found, so this is the offline model: word matching, not Claude. Log in to "claude", or set ANTHROPIC_API_KEY.';
	if (live.arm.local && cases.length > 0) return `This is a ${localLabel}. Hooks are not run.`;
	if (rig.connection.unconfined?.includes('login')) return `Running unconfined: ${rig.connection.unconfined}.`;
	if (cases.length === 0) return noCasesMessage;
	return live.arm.offline ? undefined : 'Nothing is spent until you save a skill, a hook or a case.';
}

/** Starts the watch loop. `attach` is called before the first event. */
export async function openBench(
	project: Project,
	settings: Settings,
	attach: (bench: Bench) => void = () => {},
): Promise<OpenBench> {
	const early: Parameters<Bench['tell']>[] = [];
	let tell: Bench['tell'] = (...notice) => void early.push(notice);
	const rig = await Session.open(project, settings, {
		patient: true,
		warn: (message) => tell(message, 'error'),
		note: (message) => tell(message, 'warning'),
		tell: (message) => tell(message),
	});
	const fellBack = !rig.canUse(settings.model);
	let bench: Bench;
	try {
		bench = new Bench(rig, project, fellBack ? offlineModel : settings.model);
	} catch (error) {
		await rig.close();
		throw error;
	}
	attach(bench);
	tell = (...notice) => bench.tell(...notice);
	const hello = bench.notice?.text ?? greeting(bench, fellBack);
	const waits = bench.cases.length > 0 && !bench.live.arm.offline;
	if (hello) bench.tell(hello, fellBack ? 'warning' : 'info', waits ? 'Press r to run now.' : undefined);
	for (const notice of early) tell(...notice);
	bench.attempt(() => rig.connection.fleet?.prepare());

	const watcher = new ProjectWatcher(
		(paths) => {
			let changed = false;
			bench.attempt(() => (changed = reread(bench, paths)));
			watcher.follow(bench.project.touched);
			return changed;
		},
		(error) => bench.tell(`Some saves may go unseen: ${messageOf(error)}`, 'warning'),
	);
	watcher.follow(project.touched);

	const first = bench.live;
	bench.attempt(async () => {
		await Promise.all([first.arm.ready, bench.baseline.arm.ready]);
		if (rig.closed || bench.live !== first) return;
		if (first.arm.probeFailure) bench.tell(`The listing could not be read: ${first.arm.probeFailure}`, 'error');
		const lacking = bench.cases.some((item) => !item.skip && first.arm.result(item).measured === 0);
		if (lacking) for (const arm of bench.history(recentVariants).reverse()) bench.remember(arm);
		// The offline model is free, so a project without results gets them unasked.
		if (first.arm.offline && lacking && bench.stale.size === 0) await runCases(bench, true, false);
		else {
			warmUp(bench);
			bench.emit('settled', bench.cases);
		}
	});
	return {
		bench,
		async close() {
			await Promise.all([watcher.close(), rig.close()]);
		},
	};
}
