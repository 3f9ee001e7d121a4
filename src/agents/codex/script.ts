// Which shell commands the JavaScript of an `exec` call would start, from its text alone.
import {parseJson} from '../../core/text.ts';
import {combine} from './shell.ts';

/** `isGuess` is set when a part of it could only be guessed. */
export type ScriptCommand = {readonly cmd: string; readonly workdir?: string; readonly isGuess?: boolean};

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

export function commandsOf(source: string): ScriptCommand[] {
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
