import {hostname, tmpdir} from 'node:os';
import {escapeRegExp, hostOf} from '../../core/text.ts';
import {currentEnv, homeFolder} from '../../platform/environment.ts';
import type {Project} from '../../project/project.ts';
import {knownSecrets, redactSecrets} from '../../session/secrets.ts';

// What an error message of a provider, a gateway or the system may quote. The order matters where one holds another.
const shapes: readonly [RegExp, string][] = [
	[/\b[a-z][a-z\d+.-]{1,20}:\/\/[^\s"')]+/gi, '<url>'],
	[/\barn:[^\s"')]+/g, '<arn>'],
	[/\b[\w.+-]{1,64}@[\w-]+\.[a-z][\w.-]*/gi, '<email>'],
	[/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b\d{12}\b|\b(?:org|acct|user|wrkspc|proj)[-_][a-z\d]{12,}/gi, '<id>'],
	[/\bprojects\/[^\s"')]+/g, '<project>'],
	[/(?<![\w<>])(?:~|[A-Za-z]:)?(?:[/\\][^\s"'():/\\]+){2,}/g, '<path>'],
	[/\b(?:\d{1,3}(?:\.\d{1,3}){3}|localhost)(?::\d+)?\b/g, '<host>'],
	[/\[?(?<![\w:])(?=[\da-f:]*::|(?:[\da-f]{1,4}:){7})[\da-f:]{3,39}(?![\w:])(?:\](?::\d+)?)?/gi, '<host>'],
	// Any dotted name that is not a file or a model's id.
	[
		/(?<![\w.-])(?:[a-z\d-]{1,63}\.){1,10}(?!(?:jsonl?|ya?ml|toml|md|[cm]?[jt]s|sh|exe|txt)\b)[a-z]{2,24}(?![\w-]|\.\w)(?::\d+)?/gi,
		'<host>',
	],
	// A gateway may quote a key's hash, or its last characters.
	[/\b[\da-f]{24,}\b|\bsk-[\w-]{0,20}(?:\.{3}|…|\*+)\w+/gi, '<id>'],
	[/(?<=\b(?:user|team|org|organization|tenant|account|project|alias)(?:[ _]?(?:id|name))? ?= ?)[^\s,;<]+/gi, '<id>'],
	[/(?<= via )[^\s,]*[^\s,.]/g, '<host>'],
];

/** Makes a filter for text that will be posted in public: no credential, address, account id or path gets through. */
export function privacyFilter({access, options}: Project): (text: string) => string {
	const secrets = knownSecrets(access);
	const hosts = Object.values({...currentEnv(), ...access.env}).flatMap((value) => hostOf(value) || []);
	const known = (texts: readonly string[], end: string): RegExp => {
		const choices = texts.filter(({length}) => length > 3).map(escapeRegExp);
		return new RegExp(`(?<!\\w)(?:${choices.join('|') || '(?!)'})${end}`, 'g');
	};
	// A path with a space in it has no shape to be found by.
	const paths = known([options.root, homeFolder(), tmpdir()], String.raw`[^\s"'():]*`);
	const names = known([...hosts, ...hosts.map((host) => host.replace(/:\d+$/, '')), hostname()], String.raw`(?!\w)`);
	return (text) => {
		const start = redactSecrets(text, secrets).replaceAll(paths, '<path>');
		return shapes.reduce((rest, [shape, mark]) => rest.replaceAll(shape, mark), start).replaceAll(names, '<host>');
	};
}
