import {Box} from 'ink';
import {cut, fit, toned, widthOf, type Line} from '../../report/text/line.ts';
import type {PlacedPane} from '../panes/layout.ts';
import {Rows} from './rows.tsx';

export function PaneBox({pane}: {readonly pane: PlacedPane}): React.JSX.Element {
	const {x, y, width, height, title, aside = [], foot = [], isActive, lines} = pane;
	const inner = width - 2;
	const edge = (text: string): Line[number] => toned(isActive ? 'accent' : 'dim', text);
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
	const bottom = border('╰╯', [], widthOf(foot) > 0 ? [' ', ...foot, ' '] : []);
	return (
		<Box position="absolute" left={x} top={y} width={width} height={height}>
			<Rows lines={[border('╭╮', [' ', ...title, ' '], aside), ...body, bottom]} />
		</Box>
	);
}
