import type {Agent} from '../agents/agent.ts';
import {agentTitles, isOtherAgent} from '../core/agent-names.ts';
import {isLocal, isOffline, localLabel, offlineModel, type Arm, type Variant} from '../core/arm.ts';
import {messageOf} from '../core/problem.ts';
import type {Settings} from '../core/settings.ts';
import {selectCases} from '../project/cases/select-cases.ts';
import {watchGitFolder} from '../project/git/watcher.ts';
import {noCasesMessage, noSkillsMessage, type Project} from '../project/project.ts';
import {ProjectWatcher} from '../project/watcher.ts';
import type {Message} from '../session/host.ts';
import {Session} from '../session/session.ts';
import {requireTrust, type Trust} from '../session/trust.ts';
import {choiceFor, followRef, recentArms, remember} from './arms.ts';
import {findBaseline} from './baseline-source.ts';
import {changeChoice, choiceOfAgent, keptChoice} from './choice.ts';
import {WatchLoop} from './loop.ts';
import {tellOfInstall} from './problems.ts';
import {initialState} from './reducer.ts';
import {cancelReading, startReview} from './review/read.ts';
import {offerSurvey, runCases} from './run-menu.ts';
import {settle} from './runs.ts';
import {reread} from './saves.ts';
import type {WatchState} from './state.ts';

export type OpenWatch = {
	readonly loop: WatchLoop;
	close(): Promise<void>;
};

export type WatchOptions = {
	/** Called before the first event. */
	readonly attach?: (loop: WatchLoop) => void;
	/** Takes the place of Claude Code. */
	readonly agent?: Agent;
	/** By default, only what is trusted already. */
	readonly trust?: Trust;
	/** Someone can answer a question. */
	readonly isOnScreen?: boolean;
	/** Opens on the review of the user's sessions, where no shot is taken or offered unasked. */
	readonly review?: {readonly headless: boolean};
};

// How far back to look for results to show as stale.
const recentVariants = 10;

function firstState(session: Session, project: Project, choice: WatchState['choice']): WatchState {
	const {settings} = session;
	const current = session.saveVariant(project.snapshot);
	const live = session.arm({...choiceFor('live', {choice}), ...current});
	session.probes.showStored(live);
	const build = (variant: Variant): Arm => session.arm({...choiceFor('baseline', {choice}), ...variant});
	const {baseline, notice} = findBaseline(session, project, current, build);
	session.probes.showStored(baseline);
	const selected = selectCases(project.cases, project.snapshot.skills, settings);
	return initialState({project, choice, live, baseline, notice}, selected);
}

function greeting(
	{session, state: {project, cases, live}}: WatchLoop,
	fellBack: boolean,
	isOnScreen: boolean,
): string | undefined {
	const {unsandboxed, personal = []} = session.agents.facts;
	if (project.snapshot.skills.length === 0) return noSkillsMessage(project.options);
	if (fellBack && isOtherAgent(live.agent))
		return `No credential found for ${agentTitles[live.agent]}, so this is the offline model: word matching, not a real model.`;
	if (personal.length > 0 && !fellBack) return personal.join(' ');
	if (fellBack)
		return 'No credential found, so this is the offline model: word matching, not Claude. Log in to "claude", or set ANTHROPIC_API_KEY.';
	if (isLocal(live) && cases.length > 0) return `This is a ${localLabel}. Hooks are not run.`;
	if (unsandboxed?.forLogin) return `Not sandboxed: ${unsandboxed.reason}.`;
	// The screen says this in the pane of the cases.
	if (cases.length === 0 && !isOnScreen) return noCasesMessage;
	return isOffline(live) ? undefined : 'Nothing is spent until you save a skill, a hook or a case.';
}

/** Gives the cases that have no results those of earlier variants, as stale. Returns whether there are such cases. */
function recallEarlierResults(loop: WatchLoop): boolean {
	const {live, cases} = loop.state;
	const lacking = cases.some((item) => !item.skip && loop.session.results.of(live, item).measured === 0);
	if (lacking) for (const arm of recentArms(loop, recentVariants).reverse()) remember(loop, arm);
	return lacking;
}

async function showFirstResults(loop: WatchLoop, isOnScreen: boolean): Promise<void> {
	const {session} = loop;
	const {live, baseline} = loop.state;
	await session.probes.runAll([live, baseline]);
	loop.refresh();
	if (session.closed || loop.state.live !== live) return;
	const {probeFailure} = session.results.observe(live);
	if (probeFailure) loop.tell(`The listing could not be read: ${probeFailure}`, 'error');
	await tellOfInstall(loop, live);
	const lacking = recallEarlierResults(loop);
	// The offline model is free, so a project without results gets them unasked.
	if (isOffline(live) && lacking && loop.state.lastMeasuredBy.size === 0 && !loop.state.review)
		return runCases(loop, false);
	settle(loop, loop.state.cases);
	return isOnScreen && !probeFailure && !loop.state.review ? offerSurvey(loop) : undefined;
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
	loop.on('wrote', () => watcher.follow(loop.state.project.touched));
	return watcher;
}

/** Starts the watch loop. */
export async function openWatch(
	project: Project,
	settings: Settings,
	{attach, agent, isOnScreen = false, review, trust: given}: WatchOptions = {},
): Promise<OpenWatch> {
	const trust = given ?? (await requireTrust({project, settings}, {onEvent() {}}));
	const early: [string, Message['level']][] = [];
	let tell = (...message: (typeof early)[number]): void => void early.push(message);
	const session = await Session.open(project, settings, {
		watching: true,
		agent,
		checkArm: trust.checkArm,
		onMessage: (...message) => tell(...message),
	});
	try {
		const kept = isOnScreen ? keptChoice(session, project) : undefined;
		const {hook, model, turns} = kept?.agent === settings.agent ? kept : settings;
		const fellBack = session.agents.choose(session.where).whyUnusable(model) !== undefined;
		const choice = {hook, model: fellBack ? offlineModel : model, ...(turns !== settings.turns && {turns})};
		const loop = new WatchLoop(session, trust, firstState(session, project, choice));
		const {notice, cases, live} = loop.state;
		attach?.(loop);
		tell = (text, level) => loop.tell(text, level === 'status' ? 'info' : level);
		const hello = notice?.text ?? greeting(loop, fellBack, isOnScreen);
		const keys = cases.length > 0 && !isOffline(live) && !review ? 'Press r to run now.' : undefined;
		if (hello) loop.tell(hello, fellBack ? 'warning' : 'info', {keys});
		for (const message of early) tell(...message);
		if (kept && kept.agent !== settings.agent)
			loop.attempt(async () => changeChoice(loop, {...(await choiceOfAgent(loop, kept.agent)), model: kept.model}));
		recallEarlierResults(loop);
		if (review) loop.attempt(() => startReview(loop, review.headless));
		loop.attempt(() => session.agents.get(live.agent).prepare());
		const watcher = watchFiles(loop);
		// A commit changes no watched file, so without this the baseline would only follow it at the next save.
		if (!settings.user)
			session.onClose(watchGitFolder(session.root, () => !session.closed && loop.attempt(() => followRef(loop))));
		loop.attempt(() => showFirstResults(loop, isOnScreen));
		return {
			loop,
			async close() {
				cancelReading(loop);
				await Promise.all([watcher.close(), session.close()]);
			},
		};
	} catch (error) {
		await session.close();
		throw error;
	}
}
