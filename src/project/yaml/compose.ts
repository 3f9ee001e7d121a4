import {
	Composer,
	isAlias,
	isCollection,
	isNode,
	isPair,
	isScalar,
	Lexer,
	Parser,
	type CollectionTag,
	type CST,
	type Document,
	type Node,
	type SchemaOptions,
	type YAMLError,
} from 'yaml';
import {messageOf} from '../../core/problem.ts';
import {clip} from '../../core/text.ts';
import {limits, lineFinder, ParseError} from '../cases/tree.ts';

/** YAML that cannot be read. `fault` follows the name of the file or block, and `advice` is a sentence of its own. */
export class YamlError extends ParseError {
	constructor(
		line: number,
		readonly fault: string,
		readonly advice: string,
	) {
		super(line, `${fault}. ${advice}`);
	}
}

export function invalidYaml(line: number, reason: string, advice: string): YamlError {
	return new YamlError(line, `is not valid YAML (${reason})`, advice);
}

function nestedTooDeep(line: number, limit: number): YamlError {
	return new YamlError(line, `is nested more than ${limit} levels deep`, 'Use fewer levels.');
}

export type Composed = {
	readonly text: string;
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
	return {text, documents, aliases, lineOf};
}

/** A node, with its size once its aliases are expanded. */
type Expanded = {node: unknown; values: number; characters: number; depth: number};

function checkSize({values, characters, depth}: Expanded, line: number): void {
	if (depth > limits.depth) throw nestedTooDeep(line, limits.depth);
	const excess =
		values > limits.values
			? `${limits.values} values`
			: characters > limits.characters && `${limits.characters} characters`;
	if (excess) throw new YamlError(line, `has over ${excess} once its aliases are expanded`, 'Use fewer aliases.');
}

/**
 * Replaces each alias with the node that it names, in one pass. The library would resolve aliases only in `toJS`, in
 * quadratic time and with errors that have no line, and it allows cycles.
 * Returns the nodes that have an anchor, or throws a `YamlError`.
 */
export function inlineAliases(documents: readonly Document.Parsed[], lineOf: (offset: number) => number): Node[] {
	const anchored: Node[] = [];
	const anchors = new Map<string, Expanded | 'open'>();
	const lineOfNode = (node: Node): number => lineOf(node.range?.[0] ?? 0);

	const lookUp = (name: string, line: number): Expanded => {
		const target = anchors.get(name);
		if (typeof target === 'object') return target;
		const reason = target === 'open' ? 'inside its own anchor' : 'with no anchor before it';
		throw invalidYaml(line, `"*${clip(name, 80)}" is an alias ${reason}`, 'If it is text, put it in quotes.');
	};

	const expand = (node: unknown): Expanded => {
		if (isAlias(node)) return lookUp(node.source, lineOfNode(node));
		const own: Expanded = {node, values: 1, characters: isScalar(node) ? (node.source?.length ?? 0) : 0, depth: 1};
		if (!isNode(node)) return own;
		if (node.anchor) {
			anchors.set(node.anchor, 'open');
			anchored.push(node);
		}
		const add = (child: unknown, isKey = false): unknown => {
			const inner = expand(child);
			own.values += inner.values - Number(isKey);
			own.characters += inner.characters;
			own.depth = Math.max(own.depth, inner.depth + 1);
			checkSize(own, lineOfNode(isNode(child) ? child : node));
			return inner.node;
		};
		if (isCollection(node)) {
			node.items = node.items.map((item) =>
				isPair(item) ? Object.assign(item, {key: add(item.key, true), value: add(item.value)}) : add(item),
			);
		}
		if (node.anchor && anchors.get(node.anchor) === 'open') anchors.set(node.anchor, own);
		return own;
	};

	// The limits hold for the file, however many documents it has.
	const total: Expanded = {node: undefined, values: 0, characters: 0, depth: 0};
	for (const {contents, range} of documents) {
		anchors.clear();
		const {values, characters} = expand(contents);
		total.values += values;
		total.characters += characters;
		checkSize(total, lineOf(range[0]));
	}
	return anchored;
}
