// The package has no types of its own.
declare module 'which' {
	const which: {sync(command: string, options: {nothrow: true; pathExt?: string}): string | null};
	export default which;
}
