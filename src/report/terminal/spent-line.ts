import type {Spending} from '../../app/events.ts';
import {hasSpent, spendingText} from './heading.ts';

export function spentLine(spending: Spending): string {
	return hasSpent(spending) ? `Spent ${spendingText(spending)}.` : 'Nothing was spent.';
}
