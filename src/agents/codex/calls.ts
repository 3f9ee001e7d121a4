// Codex has no skill tool. A model loads a skill with a command that prints its SKILL.md.
import {posix} from 'node:path';
import picomatch from 'picomatch';
import * as z from 'zod';
import {parseJson, quoteForShell, withSlashes} from '../../core/text.ts';
import type {ReplyStep} from '../driver/driver.ts';
import {expandAlias, type Catalog, type Item} from './request.ts';

// Which files a shell command would print, from its text alone. It is never run.
/** A path as written, which may be a glob, and the folder that it starts at. */
type Read = {readonly path: string; readonly folder: string};

type Variables = Map<string, readonly string[]>;

const printers = /^(?:cat|sed|head|tail|nl|less|more|bat|batcat|awk|tac|cut|fold|pr|type|gc|get-content)$/;
const interpreters = /^(?:python[\d.]*|node|ruby|perl)$/;
const shells = /^(?:(?:ba|z|da)?sh|pwsh|powershell)$/;
const wrappers = /^(?:do|then|else|if|while|!|\{|command|exec|env|time|sudo|export|timeout|\d+s?)$/;
const heredoc = /<<-?\s*(['"]?)(\w+)\1([^\n]*)\n([\s\S]*?)\n\s*\2(?=\n|$)/g;
const token = /#[^\n]*|\d*>[>&]?|&>|[;&|()\n`<]|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()<>`'"\\])+/gs;
const mostValues = 200;

function unquote(word: string): string {
	// A backslash before a letter is kept, since it separates the parts of a Windows path.
	return word.replaceAll(
		/'([^']*)'|"((?:\\.|[^"\\])*)"|\\(\W)/gs,
		(_all, single?: string, double?: string, escaped?: string) =>
			single ?? double?.replaceAll(/\\(["$`\\])/g, '$1') ?? escaped ?? '',
	);
}

/** The words of each simple command, without the files that it writes to. */
function split(script: string): string[][] {
	// The text of a here-document is an argument: a program for an interpreter, and no path for any other command.
	const flat = script
		.replaceAll(
			heredoc,
			(_all, _quote, _end, rest: string, body: string) => ` '\n${body.replaceAll("'", '"')}\n' ${rest}`,
		)
		.replaceAll('\\\n', ' ');
	const commands: string[][] = [[]];
	let isTarget = false;
	for (const [word] of flat.matchAll(token)) {
		const isRedirect = /^[\d&]*>/.test(word);
		if (/^[;&|()\n`]$/.test(word)) commands.push([]);
		else if (!isRedirect && !isTarget && word !== '<' && !word.startsWith('#')) commands.at(-1)?.push(unquote(word));
		isTarget = isRedirect;
	}
	return commands;
}

/** Replaces known variables and `{a,b}`. */
function expand(word: string, variables: Variables): string[] {
	const parts = word.split(/(\$\{\w+\}|\$\w+|\{[^{}\s]*,[^{}\s]*\})/).map((part, index) => {
		if (index % 2 === 0) return [part];
		return part.startsWith('$') ? (variables.get(part.replaceAll(/\W/g, '')) ?? [part]) : part.slice(1, -1).split(',');
	});
	return combine(parts);
}

/** Every text that takes one value from each part, up to a limit. */
function combine(parts: readonly (readonly string[])[]): string[] {
	return parts.reduce<string[]>(
		(starts, values) => starts.flatMap((start) => values.map((value) => start + value)).slice(0, mostValues),
		[''],
	);
}

function printedBy(program: string, args: readonly string[]): readonly string[] {
	if (program === 'sed' && args.some((arg) => /^(?:-i|--in-place)/.test(arg))) return [];
	if (printers.test(program)) return args.filter((arg) => !arg.includes('\n'));
	const code = args.join(' ');
	if (!interpreters.test(program) || !/read|open/i.test(code) || /write/i.test(code.replaceAll('stdout.write', '')))
		return [];
	return [...code.matchAll(/["']([^"'\n]*SKILL\.md)["']/g)].map(([, path = '']) => path);
}

/** `resolve` makes a path absolute, from a folder. */
function readsOf(script: string, start: string, resolve: (read: Read) => string): Read[] {
	const variables: Variables = new Map();
	let folder = start;
	return split(script).flatMap((words): Read[] => {
		variables.set('PWD', [folder]);
		const first = words.findIndex((word) => !wrappers.test(word) && !/^\w+=/.test(word));
		for (const word of first === -1 ? words : words.slice(0, first)) {
			const [, name, value = ''] = /^(\w+)=(.*)$/s.exec(word) ?? [];
			if (name !== undefined) variables.set(name, expand(value, variables));
		}
		if (first === -1) return [];
		const [given = '', ...written] = words.slice(first);
		const program = posix.basename(given).toLowerCase();
		if (shells.test(program)) return readsOf(written.at(-1) ?? '', folder, resolve);
		const args = written.flatMap((word) => expand(word, variables));
		if (program === 'for') variables.set(args[0] ?? '', args.slice(2));
		if (program === 'cd' || program === 'pushd') folder = resolve({path: args.at(-1) ?? '.', folder});
		return printedBy(program, args).map((path) => ({path, folder}));
	});
}

// Which shell commands the JavaScript of an `exec` call would start, from its text alone.
/** `isGuess` is set when a part of it could only be guessed. */
type ScriptCommand = {readonly cmd: string; readonly workdir?: string; readonly isGuess?: boolean};

const literalOrComment = /\/\/[^\n]*|\/\*[\s\S]*?\*\/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`/gs;
// In the code, each string is replaced by its number between these two characters.
const mark = '«(\\d+)»';
const term = String.raw`(?:«\d+»|[\w$.]+)`;
const sum = String.raw`${term}(?:\s*\+\s*${term})*`;

function unescape(text: string): string {
	return text.replaceAll(/\\(u[\da-fA-F]{4}|.)/gs, (all, character: string) => {
		const value = parseJson(`"${all}"`);
		return typeof value === 'string' ? value : character;
	});
}

class Script {
	readonly code: string;
	private readonly literals: string[] = [];
	/** Set once a value was needed that the text does not fix. */
	hasGuessed = false;

	constructor(source: string) {
		this.code = source.replaceAll(literalOrComment, (text) => {
			if (text.startsWith('/')) return ' ';
			const key = /^["'](cmd|workdir)["']$/.exec(text)?.[1];
			return key ?? `«${this.literals.push(text) - 1}»`;
		});
	}

	/** The texts that a sum of strings and names can be. */
	valuesOf(expression: string, depth = 0): string[] {
		return combine(expression.split('+').map((part) => this.valuesOfTerm(part.trim(), depth)));
	}

	private valuesOfTerm(text: string, depth: number): string[] {
		if (depth > 4) return [];
		const literal = this.literals[Number(new RegExp(`^${mark}$`).exec(text)?.[1])];
		if (literal !== undefined) {
			const parts = literal.startsWith('`')
				? literal.slice(1, -1).split(/(?<!\\)\$\{([^}]*)\}/)
				: [literal.slice(1, -1)];
			return combine(parts.map((part, index) => (index % 2 === 0 ? [unescape(part)] : this.valuesOf(part, depth + 1))));
		}
		const bound = [
			...this.code.matchAll(new RegExp(String.raw`(?:const|let|var)\s+([\w$]+)\s*=\s*(${sum})`, 'g')),
		].find(([, name]) => name === text)?.[2];
		if (bound?.includes('«')) return this.valuesOf(bound, depth + 1);
		// Such as the variable of a loop over an array, which can be any string of the script.
		this.hasGuessed = true;
		const plain = this.literals.filter((one) => !one.includes('${')).map((one) => unescape(one.slice(1, -1)));
		return plain.length > 0 ? plain : ['?'];
	}
}

function commandsOf(source: string): ScriptCommand[] {
	const script = new Script(source);
	if (!script.code.includes('exec_command')) return [];
	const property = (object: string, key: string): string[] => {
		const found = new RegExp(String.raw`[{,]\s*${key}\s*(?::\s*(${sum})|[,}])`).exec(object);
		return found ? script.valuesOf(found[1] ?? key) : [];
	};
	return [...script.code.matchAll(/\{[^{}]*\}/g)].flatMap(([object]) => {
		script.hasGuessed = false;
		const [commands, workdirs] = [property(object, 'cmd'), property(object, 'workdir')];
		const isGuess = script.hasGuessed;
		return commands.flatMap((cmd) =>
			(workdirs.length > 0 ? workdirs : [undefined]).map((workdir) => ({cmd, workdir, isGuess})),
		);
	});
}

type SkillStep = Extract<ReplyStep, {kind: 'skill'}>;

const lineSchema = z.union([z.string(), z.array(z.string()).transform((words) => words.map(quoteForShell).join(' '))]);
const shellCallSchema = z.object({
	cmd: lineSchema.optional(),
	command: lineSchema.optional(),
	workdir: z.string().nullish(),
});
const shellTools = /^(?:exec_command|shell|shell_command|local_shell)$/;

function commandsIn(name: string, input: string): ScriptCommand[] {
	if (name === 'exec') return commandsOf(input);
	const call = shellTools.test(name) ? shellCallSchema.safeParse(parseJson(input)).data : undefined;
	const cmd = call?.cmd ?? call?.command;
	return cmd === undefined ? [] : [{cmd, workdir: call?.workdir ?? undefined}];
}

function absolute({path, folder}: Read, {roots}: Catalog): string {
	const expanded = withSlashes(expandAlias(withSlashes(path), roots));
	return /^(?:\/|[a-z]:\/|[~$])/i.test(expanded)
		? posix.normalize(expanded)
		: posix.join(withSlashes(folder), expanded);
}

function skillsAt(read: Read, catalog: Catalog, isGuess: boolean): SkillStep[] {
	const path = absolute(read, catalog);
	const isGlob = /[*?]/.test(read.path);
	const matches = isGlob ? picomatch(path, {dot: true}) : (file: string): boolean => file === path;
	const listed = catalog.skills.filter(({file}) => matches(withSlashes(file)));
	if (listed.length > 0) return listed.map(({name, file}) => ({kind: 'skill', name, file}));
	if (isGuess || isGlob || posix.basename(path) !== 'SKILL.md') return [];
	// A wrong path must not pass for the listed skill whose name it ends in.
	const folder = posix.basename(posix.dirname(path));
	return [{kind: 'skill', name: catalog.skills.some(({name}) => name === folder) ? path : folder}];
}

/** The skills that a call loads, each once, or else the call itself. */
export function stepsOfCall(item: Item, catalog: Catalog, cwd: string): ReplyStep[] {
	const name = item.name ?? item.type.replace(/_call$/, '');
	const given = item.input ?? item.arguments ?? item.action ?? '';
	const input = typeof given === 'string' ? given : JSON.stringify(given);
	const resolve = (read: Read): string => absolute(read, catalog);
	const skills = commandsIn(name, input).flatMap(({cmd, workdir = '.', isGuess = false}) =>
		readsOf(cmd, resolve({path: workdir, folder: cwd}), resolve).flatMap((read) => skillsAt(read, catalog, isGuess)),
	);
	if (skills.length === 0) return [{kind: 'tool', name, input}];
	return [...new Map(skills.map((step) => [step.file ?? step.name, step])).values()];
}
