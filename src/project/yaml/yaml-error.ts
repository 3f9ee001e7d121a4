import {ParseError} from '../cases/tree.ts';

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

export function nestedTooDeep(line: number, limit: number): YamlError {
	return new YamlError(line, `is nested more than ${limit} levels deep`, 'Use fewer levels.');
}
