import {printable} from './line.ts';

type Value = Markup | string | number | false | undefined | readonly Value[];

/** HTML or XML that is safe to write. Only `markup` makes one, so no text gets in without being escaped. */
class Markup {
	readonly #source: string;

	constructor(source: string) {
		this.#source = source;
	}

	toString(): string {
		return this.#source;
	}
}

export type {Markup};

// Beyond the controls, XML forbids lone surrogates and two noncharacters, even as references.
function escape(text: string): string {
	return text
		.split(/\r\n|\r|\n/)
		.map(printable)
		.join('\n')
		.replaceAll(/[\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD')
		.replaceAll(/["&'<>]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function sourceOf(value: Value): string {
	if (value === false || value === undefined) return '';
	if (value instanceof Markup) return value.toString();
	return typeof value === 'object' ? value.map(sourceOf).join('') : escape(String(value));
}

/** A template whose values are text, in an element or a quoted attribute. */
export function markup(template: TemplateStringsArray, ...values: readonly Value[]): Markup {
	return new Markup(template.map((part, index) => part + sourceOf(values[index])).join(''));
}
