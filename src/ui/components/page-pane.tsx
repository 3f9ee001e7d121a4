import {useMemo} from 'react';
import {toned} from '../../report/text/line.ts';
import type {Bench} from '../../watch/state.ts';
import type {Focus, View} from '../input/focus.ts';
import {pages} from '../pages/pages.ts';
import {Pane, type Size} from './pane.tsx';

type Props = Size & {
	readonly bench: Bench;
	readonly focus: Focus;
	readonly view: Exclude<View, 'main'>;
	readonly revision: number;
};

/** A full-width page that scrolls. It is laid out again on a change of state, and not for scrolling. */
export function PagePane({bench, focus, view, revision, width, height}: Props): React.JSX.Element {
	const room = height - 2;
	const {title, lines} = useMemo(
		() => ({revision, ...pages[view](bench, Math.min(width - 4, 160), focus, room)}),
		[bench, focus, view, revision, width, room],
	);
	focus.measure(room, lines.length);
	const first = Math.max(0, Math.min(focus.scroll, lines.length - room));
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
