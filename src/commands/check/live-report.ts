import * as z from 'zod';
import {placeLabel} from '../../core/arm.ts';
import {dollars} from '../../core/figures.ts';
import {tally} from '../../core/lists.ts';
import {outcomes} from '../../core/shot.ts';
import {count} from '../../core/text.ts';
import {noteLines} from '../../report/notes.ts';
import {percent, seconds} from '../../report/text/figures.ts';
import {sections, styled, wrap, type Line} from '../../report/text/line.ts';
import {present} from '../../report/text/words.ts';
import {billing, inputTokens, schemaVersion, strings} from '../../session/json/schemas.ts';
import {factLines, type Facts} from './facts.ts';

// The schema is the contract of `check --live --json`. Fields may be added, and never renamed or removed.
const liveReportSchema = z.object({
	schemaVersion: z.literal(schemaVersion),
	live: z.literal(true),
	/** Every shot was measured, and its request was verified. Whether the model loaded the skill is no part of it. */
	passed: z.boolean(),
	complete: z.boolean(),
	skillwatchVersion: z.string(),
	nodeVersion: z.string(),
	platform: z.string(),
	agent: z.string(),
	agentVersion: z.string(),
	billing,
	/** The kind of credential, such as "API key". */
	account: z.string(),
	viaGateway: z.boolean(),
	managedSettings: z.boolean(),
	sandbox: z.string(),
	model: z.string(),
	/** How the agent's processes are used, in a few words. */
	processes: z.string(),
	cacheReadShare: z.number().nullable(),
	costUsd: z.number(),
	/** Some of the cost is an estimate, because a shot reported none. */
	costEstimated: z.boolean(),
	capUsd: z.number(),
	shots: z.array(
		z.object({
			outcome: z.enum(outcomes),
			reason: z.string().optional(),
			verified: z.boolean(),
			/** Whether its process had taken a shot before. Null where the agent does not say. */
			reused: z.boolean().nullable(),
			latencyMs: z.number(),
			costUsd: z.number(),
			inputTokens,
		}),
	),
	stopped: z.string().optional(),
	notes: strings,
});

export type LiveReport = z.infer<typeof liveReportSchema>;

const pasteAdvice = 'You can paste this into a bug report: credentials, addresses and paths are left out.';

function reuseText(processes: string, measured: LiveReport['shots']): string {
	const reusing = measured.filter(({reused}) => reused).length;
	if (measured.every(({reused}) => reused === null)) return processes;
	if (reusing > 0) return `reused by ${reusing} of ${count(measured.length, 'shot')}`;
	if (measured.length === 1) return 'reuse was not tested, because only one shot ran';
	return `not reused; ${processes.replace(/^single-use, because /, '')}`;
}

function shotFacts({processes, cacheReadShare: share}: LiveReport, measured: LiveReport['shots']): Facts {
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

export function liveText(report: LiveReport, width: number): Line[] {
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
