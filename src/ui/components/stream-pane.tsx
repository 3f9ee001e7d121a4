import {isHoldout, type Case} from '../../core/case.ts';
import type {Outcome} from '../../core/shot.ts';
import {oneLine} from '../../core/text.ts';
import type {ShotStatus} from '../../engine/active-shot.ts';
import {countdown, markOf, path, seconds} from '../../report/text/figures.ts';
import {fit, toned, wrap, type Line} from '../../report/text/line.ts';
import type {ClassifiedShot} from '../../stats/rates.ts';
import type {WatchView} from '../../watch/selectors.ts';
import {windowAround} from '../input/focus.ts';
import {Pane, type PaneProps} from './pane.tsx';

// The scheduler judges a shot by today's names, which the baseline may have under older ones.
function outcomeOf({all}: WatchView, item: Case, {shot, outcome}: ClassifiedShot): Outcome {
	const before = all.find((row) => row.item === item)?.diff?.before;
	return (before?.renames && before.shots.find((one) => one.shot.id === shot.id)?.outcome) ?? outcome;
}

function shotLine(
	{job: {arm, item}, classified, steps, sentAt, wait}: ShotStatus,
	view: WatchView,
	width: number,
): Line {
	const time = toned('dim', seconds(classified?.shot.latencyMs ?? Date.now() - sentAt).padStart(4));
	if (isHoldout(item)) return [time, toned('dim', '   a holdout case')];
	// An answer is judged by its graders, and not by what it called.
	const expectsNothing = arm.task !== undefined || item.expect.length + item.any.length + item.forbid.length === 0;
	const mark = !classified
		? toned('dim', '◌')
		: expectsNothing && classified.outcome !== 'error'
			? '·'
			: markOf(outcomeOf(view, item, classified));
	const {variant, hook, model} = arm;
	const apart =
		hook !== view.choice.hook
			? hook
			: model !== view.choice.model
				? model
				: variant === view.shown.variant
					? ''
					: variant;
	const last = steps.at(-1);
	// While a reply streams, its newest words are the ones to see.
	const streaming = !classified &&
		steps.length === 1 &&
		last?.kind === 'text' && [`"${oneLine(last.text).slice(-Math.floor(width / 2))}`];
	const trouble = classified ? classified.reason : wait && wait.until > Date.now() && countdown(wait);
	const did = trouble ? [toned('warn', trouble)] : streaming || path(steps);
	const prompt = toned('dim', oneLine(item.prompt.slice(0, 400)));
	const start = [time, ' ', mark, ' ', toned('dim', apart && `${apart} `)];
	if (did.length === 0) return [...start, prompt];
	return width < 60
		? [...start, ...did, '  ', prompt]
		: [...fit([...start, ...did], Math.min(48, Math.floor(width * 0.62))), ' ', prompt];
}

export function StreamPane({view, focus, width, height}: PaneProps): React.JSX.Element {
	const active = focus.pane === 'stream';
	const room = height - 2;
	const running = [...view.queue.active].sort((a, b) => b.steps.length - a.steps.length).slice(0, Math.ceil(room / 2));
	const cursor = active ? focus.cursors.stream : 0;
	const lines = [
		...running.map((shot): Line => [' ', ...shotLine(shot, view, width - 3)]),
		...windowAround(view.feed, cursor, room - running.length).map(([index, shot]): Line => [
			active && index === cursor ? toned('accent', '▸') : ' ',
			...shotLine(shot, view, width - 3),
		]),
	];
	const empty = wrap(
		[' ', toned('dim', 'Skill calls and replies show here as they arrive. Save a skill, or press r.')],
		width - 3,
		' ',
	);
	return (
		<Pane {...{width, height, active}} title={[toned('strong', 'Stream')]} lines={lines.length > 0 ? lines : empty} />
	);
}
