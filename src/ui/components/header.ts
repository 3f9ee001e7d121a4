import {basename} from 'node:path';
import {isFree} from '../../core/arm.ts';
import {isResumable} from '../../engine/halt.ts';
import {countdown} from '../../report/text/figures.ts';
import {armHeading, spendingText} from '../../report/terminal/heading.ts';
import {cut, spread, toned, widthOf, type Line} from '../../report/text/line.ts';
import type {WatchView} from '../../watch/selectors.ts';
import {showsControl} from '../../watch/variants.ts';

function queueStatus({queue, question, observed}: WatchView): Line {
	const {halt, paused, wait, finished, total} = queue;
	const queued = total > finished ? `, ${total - finished} queued` : '';
	if (halt) return [toned(isResumable(halt) ? 'warn' : 'bad', isResumable(halt) ? `‖ paused${queued}` : '✗ stopped')];
	if (paused) return [toned('warn', `‖ paused${queued}`)];
	if (question) return [toned('warn', '? waiting')];
	if (wait && wait.until > Date.now()) return [toned('warn', `◌ ${finished}/${total}, ${countdown(wait)}`)];
	if (total > 0) return [toned('accent', `◌ ${finished}/${total} shots`)];
	return observed.probe || observed.probeFailure ? [toned('good', '● watching')] : [toned('dim', '◌ starting')];
}

// An alias such as "sonnet" is part of the id that it resolves to.
function ownModelNote({project, observed: {arm, model}}: WatchView): string {
	const own = project.access.model?.replace(/\[.*\]$/, '');
	return own && !isFree(arm) && !model.includes(own) && own !== arm.model ? `  you use ${own}: m confirms` : '';
}

/** One row where there is room, and else two. */
export function headerLines(view: WatchView, width: number): Line[] {
	const {
		shown,
		live,
		observed,
		status: {spending},
		project,
		scratch,
	} = view;
	const elsewhere = showsControl(view)
		? `  ${shown.variant} is a control: Esc leaves it`
		: scratch?.snapshot.id === shown.snapshot.id
			? `  ${shown.variant} is a scratch: w applies`
			: `  showing ${shown.variant}, files at ${live.variant}`;
	const name = [
		toned('strong', ' skillwatch '),
		...cut([' ', project.options.user ? 'personal skills' : basename(project.options.root)], 24),
		toned('warn', shown.snapshot.id === live.snapshot.id ? ownModelNote(view) : elsewhere),
	];
	const free = isFree(shown) && spending.spentUsd === 0;
	const right = [free ? '' : ` ${spendingText(spending)} `, ' ', ...queueStatus(view), ' '];
	const arm = armHeading(observed);
	const whole = [...name, '   ', ...arm];
	return widthOf(whole) + widthOf(right) <= width
		? [spread(whole, right, width)]
		: [spread(name, right, width), cut([' ', ...arm], width)];
}
