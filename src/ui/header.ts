import {basename} from 'node:path';
import {isOtherAgent} from '../core/agent-names.ts';
import {isFree} from '../core/arm.ts';
import {count, present} from '../core/text.ts';
import {modelInSettings} from '../diagnose/unchosen-model.ts';
import {isResumable} from '../engine/halt.ts';
import {armHeading, hasSpent, spendingText} from '../report/terminal/heading.ts';
import {countdown, percent, rateTone} from '../report/text/figures.ts';
import {cut, joined, spread, styled, widthOf, type Line} from '../report/text/line.ts';
import {duration} from '../session/describe-plan.ts';
import type {WatchView} from '../watch/selectors.ts';
import {showsControl} from '../watch/variants.ts';

function queueStatus({queue, question, observed, runProgress, running}: WatchView): Line {
	const {halt, paused, wait, finished, total} = queue;
	const queued = total > finished ? `, ${total - finished} queued` : '';
	if (halt) return [styled(isResumable(halt) ? 'warn' : 'bad', isResumable(halt) ? `‖ paused${queued}` : '✗ stopped')];
	if (paused) return [styled('warn', `‖ paused${queued}`)];
	if (question) return [styled('warn', '? waiting')];
	if (wait && wait.until > Date.now()) return [styled('warn', `◌ ${finished}/${total}, ${countdown(wait)}`)];
	if (runProgress)
		return [
			styled('accent', `◌ ${runProgress.finished}/${runProgress.total}, ${duration(runProgress.secondsLeft)} left`),
		];
	if (running) return [styled('accent', '◌ planning')];
	return observed.probe || observed.probeFailure ? [styled('good', '● watching')] : [styled('dim', '◌ starting')];
}

// An alias such as "sonnet" is part of the id that it resolves to.
function ownModelNote({project, observed: {arm, model}}: WatchView): string {
	const own = modelInSettings(project.access);
	return own && !isOtherAgent(arm.agent) && !isFree(arm) && !model.includes(own) && own !== arm.model
		? `you use ${own}`
		: '';
}

function variantNote(view: WatchView): string {
	const {shown, live, scratch} = view;
	if (shown.snapshot.id === live.snapshot.id) return '';
	if (showsControl(view)) return `${shown.variant} is a control: Esc leaves it`;
	if (scratch?.snapshot.id === shown.snapshot.id) return `${shown.variant} is not saved: w writes it`;
	return `showing ${shown.variant}, files at ${live.variant}`;
}

// A rate over some of the cases must not pass for that of all.
function overallRate({all, overall}: WatchView): Line {
	const runnable = all.filter(({item}) => !item.skip);
	const cases = count(runnable.length, 'case');
	if (overall.rate === null) return [styled('dim', runnable.length > 0 ? `${cases}, not run` : 'no cases')];
	return [
		styled(rateTone(overall.rate), percent(overall.rate)),
		styled('dim', runnable.some(({stale}) => stale) ? '*' : ''),
		overall.cases < runnable.length ? ` on ${overall.cases} of ${cases}` : ` of ${cases}`,
	];
}

function problemCount({health}: WatchView): Line {
	const {errors = 0, warnings = 0, budget} = health ?? {};
	const unsent = budget?.unsent.length ?? 0;
	const parts = present(
		unsent > 0 && `${count(unsent, 'description')} not sent`,
		errors + warnings > 0 && count(errors + warnings, 'problem'),
	);
	return parts.length > 0 ? [styled(errors > 0 ? 'bad' : 'warn', `${errors > 0 ? '✗' : '⚠'} ${parts.join(', ')}`)] : [];
}

function apart(...parts: Line[]): Line {
	const shown = parts.filter((part) => widthOf(part) > 0);
	return joined(shown, '  ');
}

/** One row where there is room, and else two. */
export function headerLines(view: WatchView, width: number): Line[] {
	const {shown, observed, status, project} = view;
	const free = (isFree(shown) || shown.provider.isUnpriced) && !hasSpent(status.spending);
	const spent = [free ? '' : ` ${spendingText(status.spending)} `];
	const state = [' ', ...queueStatus(view), ' '];
	const setup = apart([styled('warn', variantNote(view))], armHeading(observed), [styled('warn', ownModelNote(view))]);
	const figures = apart(overallRate(view), problemCount(view));
	const name = cut([project.options.user ? 'personal skills' : basename(project.options.root)], 24);
	const title = [styled('strong', ' skillwatch')];
	const whole = apart(title, name, figures, setup);
	if (widthOf([...whole, ...spent, ...state]) <= width) return [spread(whole, [...spent, ...state], width)];
	const starts = [apart(title, name, figures), apart([' ', ...name], figures)];
	const first = starts.find((start) => widthOf([...start, ...state]) <= width) ?? [' ', ...figures];
	return [spread(first, state, width), spread([' ', ...setup], spent, width)];
}
