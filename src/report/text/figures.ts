import {dollars} from '../../core/figures.ts';
import type {Wait} from '../../core/runner.ts';
import {tokensOf, type Outcome, type Step} from '../../core/shot.ts';
import {count, oneLine, present} from '../../core/text.ts';
import {skillFilesIn, type CaseResult, type ClassifiedShot, type Interval, type Summary} from '../../stats/rates.ts';
import {joined, styled, type Line, type Span, type Tone} from './line.ts';
import {directReadText} from './words.ts';

/** Rounding never turns a failure into 100%, or a success into 0%. */
export function percent(rate: number | null): string {
	if (rate === null) return '–';
	return `${rate <= 0 ? 0 : rate >= 1 ? 100 : Math.min(99, Math.max(1, Math.round(rate * 100)))}%`;
}

export function range([low, high]: Interval): string {
	return `${Math.round(low * 100)}–${Math.round(high * 100)}%`;
}

export function seconds(ms: number | null): string {
	return ms === null ? '–' : `${(ms / 1000).toFixed(1)}s`;
}

/** The time left of a wait that the API has asked for, such as "rate limit, retry in 42 s". */
export function countdown({until, reason}: Wait): string {
	return `${reason}, retry in ${Math.max(0, Math.ceil((until - Date.now()) / 1000))} s`;
}

export function tokenText(tokens: number): string {
	return `${tokens < 10_000 ? tokens : `${Math.round(tokens / 1000)}k`} tokens`;
}

/** Shots whose dollars are unknown must not read as free. */
export function costText({costUsd, unpricedTokens}: Summary, shots = 1): string {
	const usd = dollars(costUsd / (shots || 1));
	if (unpricedTokens === undefined) return usd;
	return `${costUsd > 0 ? `${usd} + ` : ''}${unpricedTokens > 0 ? tokenText(Math.round(unpricedTokens / (shots || 1))) : 'unknown'}`;
}

export function rateTone(rate: number | null): Tone {
	return rate === null ? 'dim' : rate >= 0.8 ? 'good' : rate >= 0.5 ? 'warn' : 'bad';
}

export function bar(rate: number | null, width: number): Line {
	const filled = Math.round((rate ?? 0) * width);
	return [styled(rateTone(rate), '█'.repeat(filled)), styled('dim', '░'.repeat(width - filled))];
}

/** Empty unless more turns could move the rate. */
export function reachText({reach}: Summary): string {
	return reach ? `could reach ${percent(reach[0]).slice(0, -1)}–${percent(reach[1])}` : '';
}

/** The shots that more turns might change, those that measured nothing, and why a rate may not be its own fraction. */
export function caveats(summary: Summary): string {
	const {explored, asked, reach, readDirectly, cut, unverified, errors, rate, passed, measured} = summary;
	const parts = [
		explored && `${explored} used another tool first${reach ? ` (${reachText(summary)})` : ''}`,
		asked && `${asked} asked the user a question first`,
		readDirectly && `${readDirectly} read SKILL.md directly`,
		cut && `${count(cut, 'long answer')} stopped early`,
		unverified && `${unverified} unverified (request not checked)`,
		errors && count(errors, 'error'),
		rate !== null &&
			Math.abs(rate - passed / measured) >= 0.01 &&
			'some cases have more shots, but each case counts once',
	];
	return parts.filter(Boolean).join(', ');
}

export function markOf(outcome: Outcome): Span {
	if (outcome === 'pass') return styled('good', '✓');
	if (outcome === 'error') return styled('warn', '!');
	return outcome === 'explored' || outcome === 'asked' ? styled('warn', '?') : styled('bad', '✗');
}

export const markLegend = '✓ passed  ✗ failed  ? used another tool  ! error  ◌ waiting';

/** A mark a shot, or a count when they would not fit. */
export function marks({shots, passed, measured, rate}: CaseResult, room: number, pending = 0): Line {
	if (shots.length + pending <= room)
		return [...shots.map(({outcome}) => markOf(outcome)), styled('dim', '◌'.repeat(pending))];
	return [
		styled(rateTone(rate), `${passed}/${measured}`),
		styled('warn', shots.length > measured ? '!' : ''),
		styled('dim', pending > 0 ? '◌' : ''),
	];
}

export function shotFacts(classified: ClassifiedShot): string {
	const {shot, cached, verified, outcome} = classified;
	return present(
		directReadText(classified),
		seconds(shot.latencyMs),
		shot.costUsd > 0 ? dollars(shot.costUsd) : Boolean(shot.outputTokens) && tokenText(tokensOf(shot)),
		shot.end === 'cut' && 'long answer, stopped early',
		cached && 'stored',
		!verified && outcome !== 'error' && 'request not checked',
	).join(' · ');
}

export function inSubagent({subagent}: {readonly subagent?: string}): string {
	return subagent === undefined ? '' : ` in the subagent ${subagent}`;
}

/** What a shot did, in order: its calls, or else its words. */
export function path(steps: readonly Step[]): Line {
	const calls = steps.flatMap((step): Line[] => {
		if (step.kind !== 'tool')
			return step.kind === 'skill' ? [[styled('accent', `Skill(${step.name})`), inSubagent(step)]] : [];
		const files = skillFilesIn(step);
		return [[files.length > 0 ? `${step.name}(${files.join(', ')})` : step.name]];
	});
	const said = steps.findLast((step) => step.kind === 'text');
	return calls.length > 0 ? joined(calls, ' → ') : said ? [`"${oneLine(said.text.slice(0, 400))}"`] : [];
}
