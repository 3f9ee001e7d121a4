import {dollars} from '../../core/money.ts';
import {localLabel, offlineLabel} from '../../core/runner.ts';
import type {Arm} from '../../engine/results.ts';
import type {Session} from '../../app/session.ts';
import {joined, toned, type Line} from '../text/line.ts';

export function modelLabel(arm: Arm): Line {
	// The label leads, since a server's id may be a long path and a narrow screen cuts the end.
	if (arm.local) return [toned('warn', localLabel), `: ${arm.model}`];
	return arm.offline ? [toned('warn', offlineLabel)] : [arm.model];
}

/** Where its shots are taken. */
export function placeOf({spec: {endpoint}}: Arm, {connection}: Session): string {
	return endpoint === undefined ? connection.sandbox.label : new URL(endpoint).host;
}

/** What is measured, where, and on whose account. */
export function armHeading(arm: Arm, rig: Session): Line {
	const {connection, settings} = rig;
	const parts = [
		`hook ${arm.spec.hook}`,
		placeOf(arm, rig),
		!arm.free && connection.billing.label,
		arm.spec.turns > 1 && `${arm.spec.turns} turns`,
		!arm.local && settings.context !== 'clean' && `${settings.context} context`,
	];
	return joined(
		[modelLabel(arm), ...parts.filter((part) => part !== false).map((part) => [part])],
		toned('dim', ' · '),
	);
}

/** On a login nothing is charged by the token, so dollars are only what the API would have cost. */
export function spending({budget, connection}: Session): string {
	const listPrice = connection.billing.kind === 'login';
	const sign = listPrice || budget.estimatedUsd > 0 ? '~' : '';
	return `${sign}${dollars(budget.spentUsd)} of ${dollars(budget.capUsd)}${listPrice ? ' (list-price estimate)' : ''}`;
}
