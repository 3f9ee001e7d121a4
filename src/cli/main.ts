#!/usr/bin/env node
import module from 'node:module';
import {join} from 'node:path';
import {codeOf, messageOf} from '../core/problem.ts';
import {cacheFolder} from '../platform/folders.ts';
import {say} from '../report/text/print.ts';
import {exitCodes} from '../commands/exit-codes.ts';
import {reportFailure} from './failure.ts';
import {makeProgram} from './program.ts';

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

makeProgram((code) => (process.exitCode = code))
	.parseAsync()
	.catch((error: unknown) => (process.exitCode = reportFailure(error)));
