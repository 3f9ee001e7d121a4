import {isAscii} from 'node:buffer';
import {mkdirSync, readFileSync, statSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {Script} from 'node:vm';
import {hashBytes, hashOf} from '../core/hash.ts';
import {cacheFolder} from './folders.ts';
import {replaceAtomically} from './replace-atomically.ts';

export type CachedScript = {
	readonly script: Script;
	/** Keeps the bytecode of the functions that have run so far, unless this start had some. It is slow. */
	readonly saveCode: () => void;
};

// V8 compares only the length of the source, and may crash on damaged bytecode.
function checksumOf(sourceHash: string, code: Buffer): Buffer {
	return Buffer.from(sourceHash + hashBytes(code));
}

// The file is run as code, so nobody else may have written it.
function isOwnFile(path: string): boolean {
	const {uid, mode} = statSync(path);
	return process.getuid === undefined || (uid === process.getuid() && (mode & 0o022) === 0);
}

function readCode(path: string, sourceHash: string): Buffer | undefined {
	try {
		if (!isOwnFile(path)) return undefined;
		const content = readFileSync(path);
		const code = content.subarray(2 * sourceHash.length);
		return checksumOf(sourceHash, code).equals(content.subarray(0, 2 * sourceHash.length)) ? code : undefined;
	} catch {
		return undefined;
	}
}

function writeCode(path: string, sourceHash: string, code: Buffer): void {
	try {
		mkdirSync(dirname(path), {recursive: true});
		replaceAtomically(path, Buffer.concat([checksumOf(sourceHash, code), code]), 0o600);
	} catch {
		// Without a cache folder the script is compiled again next time.
	}
}

/** Compiles a script, from V8's bytecode in the user's cache folder if that was made from the same text. */
export function compileCached(filename: string): CachedScript {
	const source = readFileSync(filename);
	const sourceHash = hashBytes(source);
	const path = join(cacheFolder(), `code-${hashOf(filename, process.version, process.arch)}.bin`);
	const cachedData = readCode(path, sourceHash);
	const script = new Script(source.toString(isAscii(source) ? 'latin1' : 'utf8'), {filename, cachedData});
	return {
		script,
		saveCode() {
			if (!cachedData || script.cachedDataRejected) writeCode(path, sourceHash, script.createCachedData());
		},
	};
}
