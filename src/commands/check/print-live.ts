import {placeLabel} from '../../core/arm.ts';
import {dollars} from '../../core/figures.ts';
import {tally} from '../../core/lists.ts';
import {count} from '../../core/text.ts';
import {noteLines} from '../../report/notes.ts';
import {percent, seconds} from '../../report/text/figures.ts';
import {sections, styled, wrap, type Line, type Tone} from '../../report/text/line.ts';
import type {LiveReport} from './live.ts';

type Row = readonly [name: string, text: string, tone?: Tone];

const nameWidth = 10;
const pasteAdvice = 'You can paste this into a bug report: credentials, addresses and paths are left out.';

function cacheRow({cacheReadShare: share}: LiveReport, measured: LiveReport['shots']): Row {
	if (share === null) return ['cache', 'the provider reported no token counts', 'warn'];
	const reads = measured.filter(({inputTokens}) => (inputTokens?.cacheRead ?? 0) > 0).length;
	const text = `read by ${reads} of ${count(measured.length, 'shot')}; ${percent(share)} of all input`;
	return ['cache', text, reads === 0 && measured.length > 1 ? 'warn' : undefined];
}

function shotRows(report: LiveReport, measured: LiveReport['shots']): Row[] {
	const outOf = (test: (shot: LiveReport['shots'][number]) => boolean): string =>
		`${measured.filter(test).length} of ${count(measured.length, 'shot')}`;
	const reuse = measured.every(({reused}) => reused === null)
		? report.processes
		: measured.some(({reused}) => reused)
			? `reused by ${outOf(({reused}) => reused === true)}`
			: measured.length === 1
				? 'reuse was not tested, because only one shot ran'
				: `not reused; ${report.processes.replace(/^single-use, because /, '')}`;
	return [
		[
			'request',
			`verified in ${outOf(({verified}) => verified)}`,
			measured.every(({verified}) => verified) ? undefined : 'bad',
		],
		['skill', `loaded in ${outOf(({outcome}) => outcome === 'pass')}`],
		['process', reuse],
		cacheRow(report, measured),
		['latency', measured.map(({latencyMs}) => seconds(latencyMs)).join(', ')],
	];
}

function verdictOf({passed, complete}: LiveReport): Line {
	if (passed) return [styled('good', 'skillwatch works with this account.')];
	return [
		styled('bad', complete ? 'The shots ran, but their requests could not be verified.' : 'The check did not finish.'),
	];
}

function isSent({reason}: LiveReport['shots'][number]): boolean {
	return !reason?.startsWith('not run');
}

export function liveText(report: LiveReport, width: number): Line[] {
	const {shots, costUsd, capUsd, billing, stopped} = report;
	const measured = shots.filter(({outcome}) => outcome !== 'error');
	const route = [report.viaGateway && 'through a gateway', report.managedSettings && 'with managed settings'];
	const accepted = measured.length > 0 ? 'accepted' : shots.some(isSent) ? 'no shot succeeded' : 'not tested';
	const errors = tally(shots.filter(isSent).flatMap(({reason}) => reason ?? []));
	const rows: Row[] = [
		['version', `skillwatch ${report.skillwatchVersion}, Node ${report.nodeVersion}, ${report.platform}`],
		['agent', `${report.agent} ${report.agentVersion}; ${placeLabel(report.sandbox)}`],
		[
			'login',
			`${[report.account, ...route].filter(Boolean).join(', ')}: ${accepted}`,
			measured.length > 0 ? undefined : 'bad',
		],
		['model', report.model],
		...(measured.length > 0 ? shotRows(report, measured) : []),
		[
			'cost',
			`${report.costEstimated ? `~${dollars(costUsd)} (estimated)` : dollars(costUsd)}${billing === 'login' ? ' at list prices' : ''}, of a cap of ${dollars(capUsd)}`,
		],
		...errors.map(([reason, times]): Row => ['error', `${times} × ${reason}`, 'bad']),
	];
	return sections(
		wrap(verdictOf(report), width),
		rows.flatMap(([name, text, tone]) =>
			wrap([styled('dim', name.padEnd(nameWidth)), styled(tone, text)], width, ' '.repeat(nameWidth)),
		),
		noteLines([...(stopped ? [stopped] : []), ...report.notes], width),
		wrap(
			[
				styled(
					'dim',
					pasteAdvice + (errors.length > 0 ? ' Read the errors first: a gateway can put names in them.' : ''),
				),
			],
			width,
		),
	);
}
