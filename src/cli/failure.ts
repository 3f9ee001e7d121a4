import {CommanderError} from 'commander';
import {schemaVersion} from '../app/json/version.ts';
import {isSystemError, messageOf, UserError, type ErrorCode} from '../core/problem.ts';
import {hasPrintedJson, printJson, say} from '../report/text/print.ts';
import {exitCodes, type ExitCode} from '../commands/exit-codes.ts';

type Failure = {readonly code: ErrorCode | 'INTERNAL_ERROR'; readonly message: string};

function failureOf(error: unknown): Failure {
	if (error instanceof CommanderError) {
		const isBare = error.code === 'commander.help';
		return {
			code: 'INVALID_USAGE',
			message: isBare ? 'Name a command. Add --help to see them.' : error.message.replace(/^error: /, ''),
		};
	}
	if (error instanceof UserError) return {code: error.code, message: error.message};
	if (isSystemError(error)) return {code: 'SYSTEM_ERROR', message: messageOf(error)};
	return {
		code: 'INTERNAL_ERROR',
		message: `skillwatch has a bug: ${error instanceof Error ? error.stack : String(error)}`,
	};
}

// The options may be the very thing that could not be parsed.
function wantsJson(): boolean {
	const words = process.argv.slice(2);
	return words
		.slice(0, words.includes('--') ? words.indexOf('--') : undefined)
		.some((word) => /^--json(?:=|$)/.test(word));
}

/** Says why a command ended, and returns its exit code. With `--json`, stdout gets the error unless it has a result. */
export function reportFailure(error: unknown): ExitCode {
	if (error instanceof CommanderError && error.exitCode === 0) return exitCodes.passed;
	const failure = failureOf(error);
	// Commander has printed its own.
	if (!(error instanceof CommanderError)) say(failure.message, 'bad');
	if (wantsJson() && !hasPrintedJson()) printJson({schemaVersion, error: failure}, 0);
	return failure.code === 'INCOMPLETE' || failure.code === 'INTERNAL_ERROR' ? exitCodes.incomplete : exitCodes.usage;
}
