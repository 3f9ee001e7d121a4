import {dollars} from '../core/money.ts';
import {offlineLabel} from '../core/runner.ts';
import type {Arm} from '../measure/arm.ts';
import type {Rig} from '../measure/rig.ts';
import {joined, toned, type Line} from './line.ts';

export function modelLabel(arm: Arm): Line {
	return arm.offline ? [toned('warn', offlineLabel)] : [arm.model];
}

/** What is measured, where, and on whose account. */
export function armHeading(arm: Arm, {connection, settings}: Rig): Line {
	const parts = [
		`hook ${arm.spec.hook}`,
		connection.sandbox.label,
		!arm.offline && connection.billing.label,
		arm.spec.turns > 1 && `${arm.spec.turns} turns`,
		settings.context !== 'clean' && `${settings.context} context`,
	];
	return joined(
		[modelLabel(arm), ...parts.filter((part) => part !== false).map((part) => [part])],
		toned('dim', ' · '),
	);
}

/** On a login nothing is charged by the token, so dollars are only what the API would have cost. */
export function spending({budget, connection}: Rig): string {
	const listPrice = connection.billing.kind === 'login';
	const sign = listPrice || budget.estimatedUsd > 0 ? '~' : '';
	return `${sign}${dollars(budget.spentUsd)} of ${dollars(budget.capUsd)}${listPrice ? ' (list-price estimate)' : ''}`;
}
