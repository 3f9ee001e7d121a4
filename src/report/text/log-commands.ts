// CI runners execute some lines of a job's output. The escape is a visible backslash, because they are .NET programs,
// whose default string comparison skips invisible characters.

// GitHub Actions: "::name::" at the start of a line, after any white space. Colour codes may be stripped on the way.
// oxlint-disable-next-line no-control-regex
const indent = /[\s\u0085\p{Cf}]+|\u001B\[\d+m/uy;
// GitHub's older "##[name]", Azure's "##vso[name]" and TeamCity's "##teamcity[name]", anywhere in a line.
const bracketCommand = /(##(?:vso|teamcity)?)\[/gi;

function escapeLine(line: string): string {
	let start = 0;
	for (indent.lastIndex = 0; indent.test(line);) start = indent.lastIndex;
	return line.startsWith('::', start) ? `${line.slice(0, start)}\\${line.slice(start)}` : line;
}

/** Text that no CI runner takes for a command. Pass whole lines. */
export function escapeLogCommands(text: string): string {
	return text.replaceAll(/[^\n\r]+/g, escapeLine).replaceAll(bracketCommand, String.raw`$1\[`);
}

/** The same for JSON, which still parses to the same values. None of its lines can start inside a string. */
export function escapeLogCommandsInJson(json: string): string {
	return json.replaceAll(bracketCommand, String.raw`$1\u005b`);
}

/** A GitHub Actions command of our own, whose values stay text. Write it as it is, on a line of its own. */
export function workflowCommand(name: string, properties: Readonly<Record<string, string>>, message: string): string {
	const encode = (text: string, special: RegExp): string =>
		escapeLogCommands(text).replaceAll(special, encodeURIComponent);
	const values = Object.entries(properties).map(([key, value]) => `${key}=${encode(value, /[%\r\n:,]/g)}`);
	return `::${name} ${values.join(',')}::${encode(message, /[%\r\n]/g)}`;
}
