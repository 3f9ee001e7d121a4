import {mkdirSync, mkdtempSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {offlineModel} from '../../core/arm.ts';
import {bareCase, type Case} from '../../core/case.ts';
import {dollars} from '../../core/figures.ts';
import {UserError} from '../../core/problem.ts';
import type {Settings} from '../../core/settings.ts';
import {count} from '../../core/text.ts';
import type {ShotStatus} from '../../engine/batch.ts';
import {targetsOf} from '../../engine/plan.ts';
import {cleanUpOnExit} from '../../platform/process-tree.ts';
import {readProject} from '../../project/project.ts';
import {DryRunEnd} from '../../session/approval.ts';
import type {Flags, Host, RunEvent} from '../../session/host.ts';
import {openProject, type Opened} from '../../session/open-project.ts';
import {requireTrust} from '../../session/trust.ts';
import {withSession} from '../../session/with-session.ts';
import {exitCodeOf, type Outcome} from '../definition.ts';
import {liveJson, liveText, type LiveReport} from './live-report.ts';
import {privacyFilter} from './privacy-filter.ts';

// `check --live`: a few paid shots that show whether skillwatch works with the user's account.
const skillName = 'lighthouse-log';
const skillText = `---
name: ${skillName}
description: Writes entries for a lighthouse keeper's log. Always use it when asked for a lighthouse log entry.
---

Write the entry in one line.
`;
const item: Case = {
	...bareCase('live', `Use the ${skillName} skill to write tonight's lighthouse log entry.`),
	expect: [skillName],
};

// The first shot writes the prompt cache and starts a process, and the others show whether both are used again.
const shots = 4;
// Enough for Haiku 4.5, whose first request costs about three cents.
const capUsd = 0.08;

function settingsFor({settings}: Opened, flags: Flags): Settings {
	const other = ['agents', 'hooks', 'shots'].find((name) => flags[name] !== undefined && flags[name] !== false);
	if (other)
		throw new UserError(`--live tests one account with a built-in skill, so it cannot be used with --${other}.`);
	if (settings.endpoint !== undefined)
		throw new UserError('--live tests a real account. Remove --endpoint, or "endpoint" in skillwatch.yaml.');
	if (settings.model === offlineModel)
		throw new UserError('--live tests a real account, but the model is "offline". Add --model haiku.');
	return {
		...settings,
		context: 'clean',
		hook: 'none',
		turns: 1,
		concurrency: 1,
		maxCost: flags.maxCost === undefined ? Math.min(capUsd, settings.maxCost) : settings.maxCost,
		// A shot that must be taken again counts too.
		maxShots: Math.min(2 * shots, settings.maxShots ?? Number.POSITIVE_INFINITY),
	};
}

function withBuiltInSkill({project, settings}: Opened, folder: string): Opened {
	mkdirSync(join(folder, 'skills', skillName), {recursive: true});
	writeFileSync(join(folder, 'skills', skillName, 'SKILL.md'), skillText);
	const {snapshot} = readProject({root: folder, user: false, cases: [], hooks: [], hookFiles: []});
	return {settings, isTrustSettled: true, project: {...project, snapshot, cases: [item]}, storeRoot: folder};
}

function measureLive(opened: Opened, host: Host, hide: (text: string) => string): Promise<LiveReport> {
	const {settings, project} = opened;
	return withSession(opened, host, async (session, measurer) => {
		session.requireUsable(settings.model);
		const choice = {poolKey: 'live', snapshot: project.snapshot, variant: 'live', skipsInstallTest: true};
		const arm = session.arm(choice);
		const taken: ShotStatus[] = [];
		session.scheduler.on('shot', (shot) => taken.push(shot));
		const consent = `This sends ${count(shots, 'shot')} of a built-in skill and prompt to a real model, and stops at ${dollars(settings.maxCost)}. Nothing of your project is sent.`;
		const {complete} = await measurer.measure(targetsOf([arm], [item], shots), {consent});
		const agent = session.agents.get(arm.agent);
		const facts = {...session.status, agent: agent.facts, processes: agent.describeProcesses(arm)};
		return liveJson({...facts, ...session.results.observe(arm), complete, taken}, hide);
	});
}

/** Every message passes the same filter as the report, since people paste all that their terminal shows. */
export async function checkLive(flags: Flags, host: Host): Promise<Outcome<LiveReport>> {
	const given = openProject(flags);
	const settings = settingsFor(given, flags);
	const opened = {...given, settings};
	// Before the filter, which would hide the paths and hosts that the question is about.
	await requireTrust(opened, host);
	const hide = privacyFilter(opened.project);
	const onEvent = (event: RunEvent): void => host.onEvent('text' in event ? {...event, text: hide(event.text)} : event);
	const folder = mkdtempSync(join(tmpdir(), 'skillwatch-live-'));
	const remove = (): void => rmSync(folder, {recursive: true, force: true});
	const cancelCleanup = cleanUpOnExit(remove);
	try {
		const report = await measureLive(withBuiltInSkill(opened, folder), {...host, onEvent}, hide);
		const exitCode = exitCodeOf(report, !report.passed);
		return {settings, toJson: () => report, toText: (width) => liveText(report, width), exitCode};
	} catch (error) {
		if (error instanceof DryRunEnd) {
			const {text, notes} = error.report;
			throw new DryRunEnd({...error.report, text: hide(text), notes: notes.map(hide)}, error.json);
		}
		if (!(error instanceof UserError)) throw error;
		// Running without an account is no advice for a test of the account.
		const message = error.message.replace(/ [^.]*--model offline\./, '');
		throw new UserError(hide(message), {code: error.code, cause: error});
	} finally {
		cancelCleanup();
		remove();
	}
}
