import type {Agent} from '../agents/agent.ts';
import type {Message} from '../app/events.ts';
import {Session} from '../app/session.ts';
import {isLocal, isOffline, localLabel, offlineModel} from '../core/arm.ts';
import {messageOf} from '../core/problem.ts';
import type {Settings} from '../core/settings.ts';
import {selectCases} from '../project/cases/select-cases.ts';
import {noCasesMessage, noSkillsMessage, type Project} from '../project/project.ts';
import {ProjectWatcher} from '../project/watcher.ts';
import {choiceFor, recentArms, remember} from './arms.ts';
import {firstBaseline} from './baseline.ts';
import {followCommits} from './follow-commits.ts';
import {tellOfInstall} from './install-notice.ts';
import {WatchLoop} from './loop.ts';
import {initialState} from './reducer.ts';
import {runCases, settle} from './runs.ts';
import {reread} from './saves.ts';
import type {WatchState} from './state.ts';

export type OpenWatch = {readonly loop: WatchLoop; close(): Promise<void>};

export type WatchOptions = {
	/** Called before the first event. */
	readonly attach?: (loop: WatchLoop) => void;
	/** Takes the place of Claude Code. */
	readonly agent?: Agent;
};

// How far back to look for results to show as stale.
const recentVariants = 10;

function firstState(session: Session, project: Project, model: string): WatchState {
	const {settings} = session;
	const choice = {hook: settings.hook, model};
	const current = session.saveVariant(project.snapshot);
	const live = session.arm({...choiceFor('live', {choice}), ...current});
	const {baseline, notice} = firstBaseline(session, choice, current, project);
	const selected = selectCases(project.cases, project.snapshot.skills, settings);
	return initialState({project, choice, live, baseline, notice}, selected);
}

function greeting({session, state: {project, cases, live}}: WatchLoop, fellBack: boolean): string | undefined {
	const {unconfined} = session.agents.facts;
	if (project.snapshot.skills.length === 0) return noSkillsMessage(project.options);
	if (fellBack)
		return 'No credential found, so this is the offline model: word matching, not Claude. Log in to "claude", or set ANTHROPIC_API_KEY.';
	if (isLocal(live) && cases.length > 0) return `This is a ${localLabel}. Hooks are not run.`;
	if (unconfined?.forLogin) return `Running unconfined: ${unconfined.reason}.`;
	if (cases.length === 0) return noCasesMessage;
	return isOffline(live) ? undefined : 'Nothing is spent until you save a skill, a hook or a case.';
}

async function showFirstResults(loop: WatchLoop): Promise<void> {
	const {session} = loop;
	const {live, baseline} = loop.state;
	await session.probes.runAll([live, baseline]);
	loop.dispatch({type: 'refreshed'});
	if (session.closed || loop.state.live !== live) return;
	const {probeFailure, results} = session.results.ofArm(live, loop.state.cases);
	if (probeFailure) loop.tell(`The listing could not be read: ${probeFailure}`, 'error');
	await tellOfInstall(loop, live);
	const lacking = results.some(({item, measured}) => !item.skip && measured === 0);
	if (lacking) for (const arm of recentArms(loop, recentVariants).reverse()) remember(loop, arm);
	// The offline model is free, so a project without results gets them unasked.
	if (isOffline(live) && lacking && loop.state.lastMeasuredBy.size === 0) await runCases(loop, true, false);
	else settle(loop, loop.state.cases);
}

function watchFiles(loop: WatchLoop): ProjectWatcher {
	const watcher = new ProjectWatcher(
		(paths) => {
			let changed = false;
			loop.attempt(() => (changed = reread(loop, paths)));
			watcher.follow(loop.state.project.touched);
			return changed;
		},
		(error) => loop.tell(`Some saves may be missed: ${messageOf(error)}`, 'warning'),
	);
	watcher.follow(loop.state.project.touched);
	return watcher;
}

/** Starts the watch loop. */
export async function openWatch(
	project: Project,
	settings: Settings,
	{attach, agent}: WatchOptions = {},
): Promise<OpenWatch> {
	const early: [string, Message['level']][] = [];
	let tell = (...message: (typeof early)[number]): void => void early.push(message);
	const session = await Session.open(project, settings, {
		watching: true,
		agent,
		onMessage: (...message) => tell(...message),
	});
	try {
		const fellBack = session.agents.choose(settings).whyUnusable(settings.model) !== undefined;
		const loop = new WatchLoop(session, firstState(session, project, fellBack ? offlineModel : settings.model));
		const {notice, cases, live} = loop.state;
		attach?.(loop);
		tell = (text, level) => loop.tell(text, level === 'status' ? 'info' : level);
		const hello = notice?.text ?? greeting(loop, fellBack);
		const keys = cases.length > 0 && !isOffline(live) ? 'Press r to run now.' : undefined;
		if (hello) loop.tell(hello, fellBack ? 'warning' : 'info', {keys});
		for (const message of early) tell(...message);
		loop.attempt(() => session.agents.get(live.agent).prepare());
		const watcher = watchFiles(loop);
		followCommits(loop);
		loop.attempt(() => showFirstResults(loop));
		return {
			loop,
			async close() {
				await Promise.all([watcher.close(), session.close()]);
			},
		};
	} catch (error) {
		await session.close();
		throw error;
	}
}
