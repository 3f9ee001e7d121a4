import {printParseErrorCode, type ParseError} from 'jsonc-parser';

/** In plain words, such as "comma expected". It lies here because the rules hook cannot afford to load zod. */
export function describeJsonError({error}: Pick<ParseError, 'error'>): string {
	return printParseErrorCode(error)
		.replaceAll(/(?<=[a-z])(?=[A-Z])/g, ' ')
		.toLowerCase();
}
