// This is in rules/ because the rules hook has no time to load zod.
import {printParseErrorCode, visit, type ParseErrorCode, type ParseOptions} from 'jsonc-parser';
import {lineAt} from '../core/text.ts';

/** `fault` follows the name of the file, such as "is not valid JSON (comma expected)". */
export class JsonError extends Error {
	constructor(
		readonly line: number,
		readonly fault: string,
		readonly isSyntax: boolean,
	) {
		super(fault);
	}
}

/** Far beyond any real file, and far below what overflows the stack of a recursive reader or of `JSON.stringify`. */
export const maxJsonDepth = 100;

export const nestingAdvice = 'Use fewer levels.';

/** In plain words, such as "comma expected". */
function describeJsonError(code: ParseErrorCode): string {
	return printParseErrorCode(code)
		.replaceAll(/(?<=[a-z])(?=[A-Z])/g, ' ')
		.toLowerCase();
}

/** The first syntax error, or the place where the nesting gets too deep. Text without either is safe to parse. */
export function findJsonError(text: string, options: ParseOptions): JsonError | undefined {
	let depth = 0;
	const enter = (offset: number): void => {
		if (++depth > maxJsonDepth)
			throw new JsonError(lineAt(text, offset), `is nested more than ${maxJsonDepth} levels deep`, false);
	};
	const leave = (): number => depth--;
	const onError = (code: ParseErrorCode, offset: number): never => {
		throw new JsonError(lineAt(text, offset), `is not valid JSON (${describeJsonError(code)})`, true);
	};
	try {
		visit(text, {onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave, onError}, options);
		return undefined;
	} catch (error) {
		if (error instanceof JsonError) return error;
		throw error;
	}
}
