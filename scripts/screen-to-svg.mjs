// Draws what a headless xterm holds as an SVG, cell by cell, so that no font can shift a column.
const themes = {
	dark: {back: '#14161b', fore: '#d8dce3', palette: {1: '#f47067', 2: '#6bc46d', 3: '#daaa3f', 6: '#56d4dd'}},
	light: {back: '#ffffff', fore: '#1f2328', palette: {1: '#cd3131', 2: '#107c10', 3: '#949800', 6: '#0598bc'}},
};
const cell = {width: 8.4, height: 16.3};
const margin = 12;

const escapeXml = (text) => text.replaceAll(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const xOf = (column) => (margin + column * cell.width).toFixed(1);

function styleOf(one, {palette}) {
	return [
		one.isFgPalette() && ` fill="${palette[one.getFgColor()]}"`,
		one.isBold() && ' font-weight="bold"',
		one.isDim() && ' opacity=".6"',
	]
		.filter(Boolean)
		.join('');
}

// Runs of one style. Anything but ASCII and rules stands alone, since it may come from a font of another width.
function runsOf(line, columns, theme) {
	const runs = [];
	for (let column = 0; column < columns; column++) {
		const one = line.getCell(column);
		const [text, style, last] = [one.getChars(), styleOf(one, theme), runs.at(-1)];
		const joins = /^[!-~─█░]$/.test(text);
		if (joins && last?.joins && last.style === style && last.column + last.text.length === column) last.text += text;
		else if (text.trim() !== '') runs.push({column, text, style, joins});
	}
	return runs;
}

export function screenToSvg({cols, rows, buffer: {active}}, themeName = 'dark') {
	const theme = themes[themeName];
	const [width, height] = [cols * cell.width, rows * cell.height].map((length) => Math.ceil(length + 2 * margin));
	const lines = Array.from({length: rows}, (_, row) => {
		const spans = runsOf(active.getLine(active.baseY + row), cols, theme).map(
			({column, text, style}) => `<tspan x="${xOf(column)}"${style}>${escapeXml(text)}</tspan>`,
		);
		return `<text y="${(margin + (row + 0.8) * cell.height).toFixed(1)}">${spans.join('')}</text>`;
	});
	return [
		`<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">`,
		`<rect width="100%" height="100%" rx="8" fill="${theme.back}"/>`,
		`<g fill="${theme.fore}" font-family="Menlo, 'DejaVu Sans Mono', 'Courier New', monospace" font-size="13.95" font-variant-ligatures="none">`,
		...lines,
		'</g></svg>\n',
	].join('\n');
}
