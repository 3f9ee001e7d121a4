import type {Spending} from '../../app/events.ts';
import {spendingText} from './heading.ts';

export function spentLine(spending: Spending): string {
	return spending.spentUsd > 0 ? `Spent ${spendingText(spending)}.` : 'Nothing was spent.';
}
