import {bareName} from '../../core/names.ts';
import type {Snapshot} from '../../core/snapshot.ts';
import {oneLine} from '../../core/text.ts';
import {toned, type Line} from '../text/line.ts';
import {changesBetween, type Change} from './variant-diff.ts';

function editedWords(change: Change): Line {
	const parts =
		change.kind === 'words' ? change.parts : change.rows.map((row) => ({mark: row.charAt(0), text: row.slice(1)}));
	const marked = (mark: string): string =>
		oneLine(parts.flatMap((part) => (part.mark === mark ? [part.text] : [])).join(' '));
	const [added, removed] = [marked('+'), marked('-')];
	return [toned('good', added && ` {+${added}+}`), toned('bad', removed && ` [-${removed}-]`)];
}

/** One line, to be cut to the room: the first skill or file that changed, then its added and its removed words. */
export function changeSummary(before: Snapshot, after: Snapshot): Line {
	const [first, ...others] = changesBetween(before, after);
	if (!first) return [];
	const title = first.kind === 'words' ? bareName(first.title) : first.title;
	return [title, others.length > 0 ? ` (and ${others.length} more)` : '', ...editedWords(first)];
}
