import {
	Composer,
	Lexer,
	Parser,
	type CollectionTag,
	type CST,
	type Document,
	type SchemaOptions,
	type YAMLError,
} from 'yaml';
import {messageOf} from '../../core/problem.ts';
import {clip} from '../../core/text.ts';
import {limits} from '../cases/limits.ts';
import {lineFinder} from '../cases/tree.ts';
import {invalidYaml, nestedTooDeep, YamlError} from './yaml-error.ts';

export type Composed = {
	readonly documents: readonly Document.Parsed[];
	/** The anchor names that aliases refer to. */
	readonly aliases: ReadonlySet<string>;
	readonly lineOf: (offset: number) => number;
};

// Read as the list that it is written as, because the library's check of its keys is quadratic.
const orderedMap: CollectionTag = {tag: 'tag:yaml.org,2002:omap', collection: 'seq', default: false};

function tooManyTokens(): YamlError {
	return new YamlError(1, `has over ${limits.values} YAML tokens`, 'Split it, or save it as JSON.');
}

/** Each line break is a token, and those are much faster to count. */
export function checkLineCount(text: string): void {
	if (text.split('\n', limits.values).length === limits.values) throw tooManyTokens();
}

function syntaxError({code, message}: YAMLError, line: number, text: string): YamlError {
	const advice =
		code === 'TAB_AS_INDENT' || /^ *\t/.test(text.split('\n', line).at(-1) ?? '')
			? 'Indent with spaces, not tabs.'
			: 'Check the indentation. If a value contains ": " or starts with a symbol, put it in quotes.';
	return invalidYaml(line, clip(message, 200), advice);
}

/**
 * Parses YAML token by token, so that deep nesting is rejected before the composer recurses through it. Duplicate keys
 * are left to the caller, because the library's check is quadratic. Throws a `YamlError`.
 */
export function composeYaml(text: string, options: SchemaOptions = {}): Composed {
	const lineOf = lineFinder(text);
	const parser = new Parser();
	const tokens: CST.Token[] = [];
	const aliases = new Set<string>();
	let documents: Document.Parsed[];
	try {
		let count = 0;
		for (const lexeme of new Lexer().lex(text)) {
			if (++count > limits.values) throw tooManyTokens();
			if (lexeme.startsWith('*')) aliases.add(lexeme.slice(1));
			tokens.push(...parser.next(lexeme));
			if (tokens.at(-1)?.type === 'error') break;
			if (parser.stack.length > limits.depth * 2) throw nestedTooDeep(lineOf(parser.offset), limits.depth);
		}
		const composer = new Composer({
			...options,
			customTags: (tags) => [orderedMap, ...tags],
			uniqueKeys: false,
			logLevel: 'silent',
		});
		documents = [...composer.compose([...tokens, ...parser.end()], true, text.length)];
	} catch (error) {
		// The library passes some lists as arguments, which overflows the stack on very many comments or errors.
		if (!(error instanceof RangeError)) throw error;
		throw new YamlError(1, `is too large to read as YAML (${messageOf(error)})`, 'Check that it is the right file.');
	}
	const error = documents.find(({errors}) => errors.length > 0)?.errors[0];
	if (error) throw syntaxError(error, lineOf(error.pos[0]), text);
	return {documents, aliases, lineOf};
}
