import {mkdirSync, mkdtempSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import manifest from '../../../package.json' with {type: 'json'};
import {agentNameOf} from '../../core/agent-names.ts';
import {offlineModel, type Arm} from '../../core/arm.ts';
import {bareCase, type Case} from '../../core/case.ts';
import {dollars} from '../../core/figures.ts';
import {UserError} from '../../core/problem.ts';
import type {Settings} from '../../core/settings.ts';
import {addTokens, noTokens} from '../../core/shot.ts';
import {count} from '../../core/text.ts';
import {otherModelNotes} from '../../diagnose/unchosen-model.ts';
import type {ShotStatus} from '../../engine/batch.ts';
import {targetsOf} from '../../engine/plan.ts';
import {cleanUpOnExit} from '../../platform/process-tree.ts';
import {readProject} from '../../project/project.ts';
import {present} from '../../report/text/words.ts';
import {DryRunEnd} from '../../session/approval.ts';
import type {Flags, Host, RunEvent} from '../../session/host.ts';
import {schemaVersion} from '../../session/json/schemas.ts';
import {openProject, type Opened} from '../../session/open-project.ts';
import {Session} from '../../session/session.ts';
import {requireTrust} from '../../session/trust.ts';
import {withSession} from '../../session/with-session.ts';
import {cacheReadShare} from '../../stats/rates.ts';
import {exitCodeOf, type Outcome} from '../definition.ts';
import {liveText, type LiveReport} from './live-report.ts';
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

type Hide = ReturnType<typeof privacyFilter>;

/** `hide` takes out of a text what must not be posted. */
function liveJson(session: Session, arm: Arm, taken: ShotStatus[], complete: boolean, hide: Hide): LiveReport {
	const {spending, stopped, notes} = session.status;
	const [agent, observed] = [session.agents.get(arm.agent), session.results.observe(arm)];
	const {unsandboxed, managed} = agent.facts;
	const ended = taken.flatMap(({classified, reused = null}) => {
		if (!classified) return [];
		const {outcome, reason, verified, shot} = classified;
		const {latencyMs, costUsd, inputTokens} = shot;
		return [{outcome, reason: reason && hide(reason), verified, reused, latencyMs, costUsd, inputTokens}];
	});
	const problems = present(unsandboxed && `Not sandboxed: ${unsandboxed.reason}.`, observed.probeFailure);
	return {
		schemaVersion,
		live: true,
		passed: complete && ended.every(({verified}) => verified),
		complete,
		skillwatchVersion: manifest.version,
		nodeVersion: process.versions.node,
		platform: `${process.platform} ${process.arch}`,
		agent: agentNameOf(arm.agent),
		agentVersion: arm.provider.agentVersion,
		billing: arm.provider.billing,
		account: hide(arm.provider.account.replace(/ via .*/, '')),
		viaGateway: arm.provider.gateway !== undefined,
		managedSettings: managed.length > 0,
		sandbox: arm.provider.place,
		model: hide(observed.model),
		processes: hide(agent.describeProcesses(arm)),
		cacheReadShare: cacheReadShare(ended.reduce((all, shot) => addTokens(all, shot.inputTokens), noTokens)),
		costUsd: spending.spentUsd,
		costEstimated: spending.estimatedUsd > 0,
		capUsd: spending.capUsd,
		shots: ended,
		stopped: stopped && hide(stopped),
		notes: [...problems, ...otherModelNotes([observed]), ...notes].map(hide),
	};
}

function measureLive(opened: Opened, host: Host, hide: Hide): Promise<LiveReport> {
	const {settings, project} = opened;
	return withSession(opened, host, async (session, measurer) => {
		session.requireUsable(settings.model);
		const choice = {poolKey: 'live', snapshot: project.snapshot, variant: 'live', skipsInstallTest: true};
		const arm = session.arm(choice);
		const taken: ShotStatus[] = [];
		session.scheduler.on('shot', (shot) => taken.push(shot));
		const consent = `This sends ${count(shots, 'shot')} of a built-in skill and prompt to a real model, and stops at ${dollars(settings.maxCost)}. Nothing of your project is sent.`;
		const {complete} = await measurer.measure(targetsOf([arm], [item], shots), {consent});
		return liveJson(session, arm, taken, complete, hide);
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
