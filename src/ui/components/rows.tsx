import {Text} from 'ink';
import type {Line} from '../../report/text/line.ts';
import {paint} from '../../report/text/print.ts';

/** Lines that have already been cut to their width. */
export function Rows({lines}: {readonly lines: readonly Line[]}): React.JSX.Element | null {
	return lines.length === 0 ? null : <Text>{lines.map((line) => paint(line) || ' ').join('\n')}</Text>;
}
