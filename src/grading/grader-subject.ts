import {posix} from 'node:path';
import type {Transcript} from '../core/shot.ts';
import type {Subject} from './grader-schema.ts';

/** The text that a grader looks at, or undefined when it names a file that the run did not leave. */
export function readSubject(subject: Subject, {lastMessage, trace, created, files}: Transcript): string | undefined {
	if (subject === 'last_message') return lastMessage;
	if (subject === 'trace') return trace;
	if (subject === 'files') return created.join('\n');
	const path = posix.normalize(subject.path);
	return Object.hasOwn(files, path) ? files[path] : undefined;
}

export function describeSubject(subject: Subject): string {
	if (typeof subject !== 'string') return `the file ${subject.path}`;
	return {last_message: 'the last message', trace: 'the trace', files: 'the list of created files'}[subject];
}
