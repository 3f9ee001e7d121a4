// A grader must see an answer as it was given. So a redacted transcript is stored with its original, encrypted with a
// key that stays in the user's cache folder. A copy of the store, such as a CI cache, cannot be decrypted.
import {createCipheriv, createDecipheriv, randomBytes} from 'node:crypto';
import {mkdirSync, readFileSync, writeFileSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {gunzipSync, gzipSync} from 'node:zlib';
import {memo} from '../core/memo.ts';
import {orUndefined} from '../core/or-undefined.ts';
import {transcriptSchema, type Trace, type Transcript} from '../core/shot.ts';
import {cacheFolder} from '../platform/folders.ts';
import {fileMode} from './store-folder.ts';

const cipherName = 'aes-256-gcm';
const [keyBytes, nonceBytes, tagBytes] = [32, 12, 16];
// Without a usable cache folder, the originals can be read until this process ends.
const processKey = randomBytes(keyBytes);
const decrypted = new WeakMap<Trace, Transcript | undefined>();

function keyPath(): string {
	return join(cacheFolder(), 'transcripts.key');
}

function readKey(): Buffer | undefined {
	const key = orUndefined(() => readFileSync(keyPath()));
	return key?.length === keyBytes ? key : undefined;
}

function makeKey(): Buffer {
	try {
		mkdirSync(dirname(keyPath()), {recursive: true});
		writeFileSync(keyPath(), randomBytes(keyBytes), {flag: 'wx', mode: fileMode});
	} catch {
		// Another process has just made one, or the folder is read-only.
	}
	return readKey() ?? processKey;
}

export function encryptOriginal(transcript: Transcript): string {
	const nonce = randomBytes(nonceBytes);
	const cipher = createCipheriv(cipherName, readKey() ?? makeKey(), nonce);
	const body = [cipher.update(gzipSync(JSON.stringify(transcript))), cipher.final()];
	return Buffer.concat([nonce, cipher.getAuthTag(), ...body]).toString('base64');
}

function decrypt(original: string): Transcript {
	const bytes = Buffer.from(original, 'base64');
	const decipher = createDecipheriv(cipherName, readKey() ?? processKey, bytes.subarray(0, nonceBytes));
	decipher.setAuthTag(bytes.subarray(nonceBytes, nonceBytes + tagBytes));
	const body = Buffer.concat([decipher.update(bytes.subarray(nonceBytes + tagBytes)), decipher.final()]);
	return transcriptSchema.parse(JSON.parse(gunzipSync(body).toString()));
}

/** The transcript before redaction, which must not be shown. Undefined without one, or without its key. */
export function originalOf(trace: Trace): Transcript | undefined {
	const {original, transcript} = trace;
	return original === undefined ? transcript : memo(decrypted, trace, () => orUndefined(() => decrypt(original)));
}
