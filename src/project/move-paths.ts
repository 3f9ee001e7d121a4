import {sep} from 'node:path';
import {escapeRegExp, withSlashes} from '../core/text.ts';

/** Points the paths in a JSON text at another folder. On Windows they may be written with either kind of slash. */
export function movePaths(json: string, from: string, to: string, separator: string = sep): string {
	const escape = (path: string): string => JSON.stringify(path).slice(1, -1);
	const spellings = separator === '/' ? [from] : [from, withSlashes(from)];
	const ends = separator === '/' ? '/' : String.raw`/|\\\\`;
	const pattern = new RegExp(`(?:${spellings.map(escape).map(escapeRegExp).join('|')})(?=${ends})`, 'g');
	return json.replaceAll(pattern, () => escape(to.replaceAll(separator, '/')));
}
