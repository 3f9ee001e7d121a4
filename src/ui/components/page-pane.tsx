import {toned} from '../../report/text/line.ts';
import type {ScrolledPage} from '../frame.ts';
import {Pane, type Size} from './pane.tsx';

/** A full-width page that scrolls. */
export function PagePane({title, lines, first, width, height}: Size & ScrolledPage): React.JSX.Element {
	const room = height - 2;
	const foot = lines.length > room ? `${first + 1}–${first + room} of ${lines.length}` : undefined;
	return (
		<Pane
			{...{width, height, foot}}
			active
			title={[toned('strong', title)]}
			lines={lines.slice(first, first + room).map((line) => [' ', ...line])}
		/>
	);
}
