import {basename} from 'node:path';
import {sum} from '../../core/lists.ts';
import {isResumable} from '../../engine/halt.ts';
import {countdown} from '../../report/text/figures.ts';
import {armHeading, spending} from '../../report/terminal/heading.ts';
import {cut, spread, toned, widthOf, type Line} from '../../report/text/line.ts';
import type {Bench} from '../../watch/state.ts';
import {showsControl} from '../../watch/variants.ts';

function status({rig: {engine}, question, shown}: Bench): Line {
	const {halt, paused, wait} = engine;
	const batches = engine.batches.filter(({signal}) => !signal.aborted);
	const [finished, total] = [sum(batches.map((batch) => batch.finished)), sum(batches.map((batch) => batch.total))];
	const queued = total > finished ? `, ${total - finished} queued` : '';
	if (halt) return [toned(isResumable(halt) ? 'warn' : 'bad', isResumable(halt) ? `‖ paused${queued}` : '✗ stopped')];
	if (paused) return [toned('warn', `‖ paused${queued}`)];
	if (question) return [toned('warn', '? waiting')];
	if (wait) return [toned('warn', `◌ ${finished}/${total}, ${countdown(wait)}`)];
	if (total > 0) return [toned('accent', `◌ ${finished}/${total} shots`)];
	return shown.arm.probe || shown.arm.probeFailure ? [toned('good', '● watching')] : [toned('dim', '◌ starting')];
}

// An alias such as "sonnet" stands somewhere in the id that it resolves to.
function ownModelNote({project, shown: {arm}}: Bench): string {
	const own = project.access.model?.replace(/\[.*\]$/, '');
	return own && !arm.free && !arm.model.includes(own) && own !== arm.spec.model ? `  you use ${own}: m confirms` : '';
}

/** One row where there is room, and else two. */
export function headerLines(bench: Bench, width: number): Line[] {
	const {shown, live, rig, project, scratch} = bench;
	const elsewhere = showsControl(bench)
		? `  ${shown.variant} is a control: Esc leaves it`
		: scratch?.snapshot.id === shown.snapshot.id
			? `  ${shown.variant} is a scratch: w applies`
			: `  showing ${shown.variant}, files at ${live.variant}`;
	const name = [
		toned('strong', ' skillwatch '),
		...cut([' ', project.options.user ? 'personal skills' : basename(project.options.root)], 24),
		toned('warn', shown.snapshot.id === live.snapshot.id ? ownModelNote(bench) : elsewhere),
	];
	const free = shown.arm.free && rig.budget.spentUsd === 0;
	const right = [free ? '' : ` ${spending(rig)} `, ' ', ...status(bench), ' '];
	const arm = armHeading(shown.arm, rig);
	const whole = [...name, '   ', ...arm];
	return widthOf(whole) + widthOf(right) <= width
		? [spread(whole, right, width)]
		: [spread(name, right, width), cut([' ', ...arm], width)];
}
