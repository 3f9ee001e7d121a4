import {aboutTokens, turnsOf, type History} from '../../core/history.ts';
import {count} from '../../core/text.ts';

/** Such as "3 turns, about 1,200 tokens, from cases/long.jsonl". */
export function historySummary(history: History): string {
	const {tokens, file} = history;
	return [count(turnsOf(history), 'turn'), aboutTokens(tokens), file && `from ${file}`].filter(Boolean).join(', ');
}
