import {mkdirSync, mkdtempSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import manifest from '../../../package.json' with {type: 'json'};
import {agentNameOf} from '../../core/agent-names.ts';
import {offlineModel, placeLabel, type Arm, type Provider} from '../../core/arm.ts';
import {bareCase, type Case} from '../../core/case.ts';
import {dollars} from '../../core/figures.ts';
import {tally} from '../../core/lists.ts';
import {UserError} from '../../core/problem.ts';
import type {Settings} from '../../core/settings.ts';
import {addTokens, noTokens, type Shot} from '../../core/shot.ts';
import {count, present} from '../../core/text.ts';
import {otherModelNotes} from '../../diagnose/unchosen-model.ts';
import type {ShotStatus} from '../../engine/batch.ts';
import {targetsOf} from '../../engine/plan.ts';
import {cleanUpOnExit} from '../../platform/process-tree.ts';
import {readProject} from '../../project/project.ts';
import {noteLines} from '../../report/notes.ts';
import {percent, seconds} from '../../report/text/figures.ts';
import {sections, styled, wrap, type Line} from '../../report/text/line.ts';
import {DryRunEnd} from '../../session/approval.ts';
import type {Flags, Host, RunEvent} from '../../session/host.ts';
import {schemaVersion} from '../../session/json/schemas.ts';
import {openProject, type Opened} from '../../session/open-project.ts';
import {Session} from '../../session/session.ts';
import {requireTrust} from '../../session/trust.ts';
import {withSession} from '../../session/with-session.ts';
import {cacheReadShare, type ClassifiedShot} from '../../stats/rates.ts';
import {exitCodeOf, type Outcome} from '../definition.ts';
import {factLines, type Facts} from './print.ts';
import {privacyFilter} from './privacy-filter.ts';

type LiveShot = Pick<ClassifiedShot, 'outcome' | 'reason' | 'verified'> &
	Pick<Shot, 'latencyMs' | 'costUsd' | 'inputTokens'> & {
		/** Whether its process had taken a shot before. Null where the agent does not say. */
		reused: boolean | null;
	};

/** The contract of `check --live --json`. Fields may be added, and never renamed or removed. */
export type LiveReport = Pick<Provider, 'agentVersion' | 'billing' | 'account'> & {
	schemaVersion: typeof schemaVersion;
	live: true;
	/** Every shot was measured, and its request was verified. Whether the model loaded the skill is no part of it. */
	passed: boolean;
	complete: boolean;
	skillwatchVersion: string;
	nodeVersion: string;
	platform: string;
	agent: string;
	viaGateway: boolean;
	managedSettings: boolean;
	sandbox: string;
	model: string;
	/** How the agent's processes are used, in a few words. */
	processes: string;
	cacheReadShare: number | null;
	costUsd: number;
	/** Some of the cost is an estimate, because a shot reported none. */
	costEstimated: boolean;
	capUsd: number;
	shots: LiveShot[];
	stopped?: string;
	notes: readonly string[];
};

const pasteAdvice = 'You can paste this into a bug report: credentials, addresses and paths are left out.';

function reuseText(processes: string, measured: LiveShot[]): string {
	const reusing = measured.filter(({reused}) => reused).length;
	if (measured.every(({reused}) => reused === null)) return processes;
	if (reusing > 0) return `reused by ${reusing} of ${count(measured.length, 'shot')}`;
	if (measured.length === 1) return 'reuse was not tested, because only one shot ran';
	return `not reused; ${processes.replace(/^single-use, because /, '')}`;
}

function shotFacts({processes, cacheReadShare: share}: LiveReport, measured: LiveShot[]): Facts {
	const ofAll = `of ${count(measured.length, 'shot')}`;
	const verified = measured.filter((shot) => shot.verified).length;
	const reads = measured.filter(({inputTokens}) => inputTokens?.cacheRead).length;
	const cache = `read by ${reads} ${ofAll}; ${percent(share)} of all input`;
	return {
		request: styled(verified < measured.length ? 'bad' : undefined, `verified in ${verified} ${ofAll}`),
		skill: `loaded in ${measured.filter(({outcome}) => outcome === 'pass').length} ${ofAll}`,
		process: reuseText(processes, measured),
		cache:
			share === null
				? styled('warn', 'the provider reported no token counts')
				: styled(reads === 0 && measured.length > 1 ? 'warn' : undefined, cache),
		latency: measured.map(({latencyMs}) => seconds(latencyMs)).join(', '),
	};
}

function liveText(report: LiveReport, width: number): Line[] {
	const {shots, costUsd, capUsd, billing, stopped, passed, complete} = report;
	const measured = shots.filter(({outcome}) => outcome !== 'error');
	const sent = shots.filter(({reason}) => !reason?.startsWith('not run'));
	const {account, viaGateway, managedSettings} = report;
	const route = present(account, viaGateway && 'through a gateway', managedSettings && 'with managed settings');
	const accepted = measured.length > 0 ? 'accepted' : sent.length > 0 ? 'no shot succeeded' : 'not tested';
	const facts = {
		version: `skillwatch ${report.skillwatchVersion}, Node ${report.nodeVersion}, ${report.platform}`,
		agent: `${report.agent} ${report.agentVersion}; ${placeLabel(report.sandbox)}`,
		login: styled(measured.length > 0 ? undefined : 'bad', `${route.join(', ')}: ${accepted}`),
		model: report.model,
		...(measured.length > 0 && shotFacts(report, measured)),
		cost: `${report.costEstimated ? `~${dollars(costUsd)} (estimated)` : dollars(costUsd)}${billing === 'login' ? ' at list prices' : ''}, of a cap of ${dollars(capUsd)}`,
	};
	const errors = tally(sent.flatMap(({reason}) => reason ?? [])).map(([reason, times]) => ({
		error: styled('bad', `${times} × ${reason}`),
	}));
	const failure = complete ? 'The shots ran, but their requests could not be verified.' : 'The check did not finish.';
	const caution = errors.length > 0 ? ' Read the errors first: a gateway can put names in them.' : '';
	return sections(
		wrap([passed ? styled('good', 'skillwatch works with this account.') : styled('bad', failure)], width),
		[facts, ...errors].flatMap((some) => factLines(some, width)),
		noteLines([stopped, ...report.notes], width),
		wrap([styled('dim', pasteAdvice + caution)], width),
	);
}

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
const liveShots = 4;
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
		maxShots: Math.min(2 * liveShots, settings.maxShots ?? Number.POSITIVE_INFINITY),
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
	const shots = taken.flatMap(({classified, reused = null}) => {
		if (!classified) return [];
		const {outcome, reason, verified, shot} = classified;
		const {latencyMs, costUsd, inputTokens} = shot;
		return [{outcome, reason: reason && hide(reason), verified, reused, latencyMs, costUsd, inputTokens}];
	});
	const problems = present(unsandboxed && `Not sandboxed: ${unsandboxed.reason}.`, observed.probeFailure);
	return {
		schemaVersion,
		live: true,
		passed: complete && shots.every(({verified}) => verified),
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
		cacheReadShare: cacheReadShare(shots.reduce((all, shot) => addTokens(all, shot.inputTokens), noTokens)),
		costUsd: spending.spentUsd,
		costEstimated: spending.estimatedUsd > 0,
		capUsd: spending.capUsd,
		shots,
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
		const consent = `This sends ${count(liveShots, 'shot')} of a built-in skill and prompt to a real model, and stops at ${dollars(settings.maxCost)}. Nothing of your project is sent.`;
		const {complete} = await measurer.measure(targetsOf([arm], [item], liveShots), {consent});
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
