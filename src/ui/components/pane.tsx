import {Box} from 'ink';
import {cut, fit, toned, widthOf, type Line} from '../../report/text/line.ts';
import type {WatchView} from '../../watch/selectors.ts';
import type {Focus} from '../input/focus.ts';
import {Rows} from './rows.tsx';

export type Size = {readonly width: number; readonly height: number};

/** What each pane of the workbench is given. */
export type PaneProps = Size & {readonly view: WatchView; readonly focus: Focus};

type Props = Size & {
	readonly title: Line;
	/** Drawn at the right end of the top border, and `foot` at that of the bottom one. */
	readonly aside?: Line;
	readonly foot?: string;
	readonly active?: boolean;
	readonly lines: readonly Line[];
};

export function Pane({width, height, title, aside = [], foot, active = false, lines}: Props): React.JSX.Element {
	const inner = width - 2;
	const edge = (text: string): Line[number] => toned(active ? 'accent' : 'dim', text);
	const border = (corners: string, left: Line, right: Line): Line => {
		const end = cut(right, inner);
		const start = cut(left, inner - widthOf(end));
		return [
			edge(corners.charAt(0)),
			...start,
			edge('─'.repeat(inner - widthOf(start) - widthOf(end))),
			...end,
			edge(corners.charAt(1)),
		];
	};
	const body = Array.from({length: height - 2}, (_, row): Line => [
		edge('│'),
		...fit(lines[row] ?? [], inner),
		edge('│'),
	]);
	return (
		<Box width={width} height={height} flexShrink={0}>
			<Rows
				lines={[
					border('╭╮', [' ', ...title, ' '], aside),
					...body,
					border('╰╯', [], foot ? [toned('dim', ` ${foot} `)] : []),
				]}
			/>
		</Box>
	);
}
