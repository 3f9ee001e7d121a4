#!/usr/bin/env node
import module from 'node:module';
import {join} from 'node:path';
import {CommanderError} from 'commander';
import {exitCodes, type ExitCode} from '../commands/definition.ts';
import {codeOf, isSystemError, messageOf, UserError, type ErrorCode} from '../core/problem.ts';
import {cacheFolder} from '../platform/folders.ts';
import {hasPrintedJson, printJson, say} from '../report/text/print.ts';
import {schemaVersion} from '../session/json/schemas.ts';
import {makeProgram} from './program.ts';

type Failure = {readonly code: ErrorCode | 'INTERNAL_ERROR'; readonly message: string};

function failureOf(error: unknown): Failure {
	if (error instanceof CommanderError) {
		const isBare = error.code === 'commander.help';
		const message = isBare ? 'Name a command. Add --help to see them.' : error.message.replace(/^error: /, '');
		return {code: 'INVALID_USAGE', message};
	}
	if (error instanceof UserError) return {code: error.code, message: error.message};
	if (isSystemError(error)) return {code: 'SYSTEM_ERROR', message: messageOf(error)};
	const trace = error instanceof Error ? error.stack : String(error);
	return {code: 'INTERNAL_ERROR', message: `skillwatch has a bug: ${trace}`};
}

// The options may be the very thing that could not be parsed.
function wantsJson(): boolean {
	const words = process.argv.slice(2);
	const options = words.includes('--') ? words.slice(0, words.indexOf('--')) : words;
	return options.some((word) => /^--json(?:=|$)/.test(word));
}

/** Says why a command ended, and returns its exit code. With `--json`, stdout gets the error unless it has a result. */
function reportFailure(error: unknown): ExitCode {
	if (error instanceof CommanderError && error.exitCode === 0) return exitCodes.passed;
	const failure = failureOf(error);
	// Commander has printed its own.
	if (!(error instanceof CommanderError)) say(failure.message, 'bad');
	if (wantsJson() && !hasPrintedJson()) printJson({schemaVersion, error: failure}, 0);
	return failure.code === 'INCOMPLETE' || failure.code === 'INTERNAL_ERROR' ? exitCodes.incomplete : exitCodes.usage;
}

// A reader that has seen enough, such as `head`, is no fault of ours.
for (const stream of [process.stdout, process.stderr]) {
	stream.on('error', (error) => {
		if (codeOf(error) === 'EPIPE' || codeOf(error) === 'EIO') return;
		if (stream === process.stdout)
			say(`The output could not be written (${messageOf(error)}). Send it elsewhere.`, 'bad');
		process.exit(exitCodes.usage);
	});
}

// Exit code 1 means that a case failed, so a crash must not end with it. The screen, if open, is left first.
process.on('uncaughtException', (error) => process.exit(reportFailure(error)));

// Node has this from version 22. It speeds up the modules that a command loads later.
(module as {enableCompileCache?: (folder: string) => unknown}).enableCompileCache?.(join(cacheFolder(), 'code'));

makeProgram()
	.parseAsync()
	.catch((error: unknown) => (process.exitCode = reportFailure(error)));
