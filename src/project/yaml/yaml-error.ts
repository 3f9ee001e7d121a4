import {Unreadable} from '../cases/tree.ts';

/** YAML that cannot be read. `fault` follows the name of the file or block, and `cure` is a sentence of its own. */
export class YamlError extends Unreadable {
	constructor(
		line: number,
		readonly fault: string,
		readonly cure: string,
	) {
		super(line, `${fault}. ${cure}`);
	}
}

export function invalidYaml(line: number, reason: string, cure: string): YamlError {
	return new YamlError(line, `is not valid YAML (${reason})`, cure);
}

export function nestedTooDeep(line: number, limit: number): YamlError {
	return new YamlError(line, `is nested more than ${limit} levels deep`, 'Use fewer levels.');
}
