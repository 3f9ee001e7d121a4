import {fromWorkingFolder, homeFolder} from '../../platform/environment.ts';
import {readFileSync} from 'node:fs';
import {join, resolve} from 'node:path';
import {parse} from 'jsonc-parser';
import * as z from 'zod';
import {decodeData} from '../../core/decode.ts';
import {messageOf, UserError} from '../../core/problem.ts';
import {Disk, isFile, statOf} from '../../project/files/disk.ts';
import {findJsonError} from '../../rules/json-error.ts';
import {segmentsOf, transcriptAdvice, type Segment} from './segments.ts';

/** `place` is an absolute path or a URL. */
export type Source = {readonly place: string; readonly isMedia: boolean};

const largestBytes = 100_000_000;
const recordSchema = z.object({source: z.string(), source_type: z.string().nullish()});
const isUrl = (place: string): boolean => /^https?:\/\//i.test(place);

function sourceAt(given: string, base: string, type = ''): Source {
	const place = isUrl(given) ? given : resolve(base, given.replace(/^~(?=\/)/, homeFolder));
	return {
		place,
		isMedia:
			/^(?:youtube|playlist|audio)$/.test(type) ||
			/^https?:\/\/(?:[\w-]+\.)*(?:youtube\.com|youtu\.be|vimeo\.com)\//i.test(place),
	};
}

export function sourceRecords(folder: string): string[] {
	const topics = new Disk(folder).list(join(folder, 'sources')).filter((name) => name.endsWith('.source.json'));
	return [join(folder, 'source.json'), ...topics.map((name) => join(folder, 'sources', name))].filter(isFile);
}

// A record that is ignored could leave its source among the files that the answerer gets.
function readRecord(path: string, folder: string): Source {
	const text = decodeData(readFileSync(path));
	const error = findJsonError(text, {allowTrailingComma: true});
	const record = error ? undefined : recordSchema.safeParse(parse(text)).data;
	if (record) return sourceAt(record.source, folder, record.source_type ?? '');
	throw new UserError(
		`${path}:${error?.line ?? 1}: ${error?.fault ?? 'has no "source"'}. Fix it, or name the source with --source.`,
	);
}

/** Those given with --source, or else those that the skill's generator recorded. */
export function findSources(folder: string, given: readonly string[]): Source[] {
	if (given.length > 0) return given.map((place) => sourceAt(place, fromWorkingFolder()));
	return sourceRecords(folder).map((path) => readRecord(path, folder));
}

async function download(url: string): Promise<Buffer> {
	try {
		const response = await fetch(url, {signal: AbortSignal.timeout(60_000)});
		if (!response.ok) throw new Error(`HTTP ${response.status}`);
		if (/^(?:audio|video)\//.test(response.headers.get('content-type') ?? ''))
			throw new Error(`it is audio or video. ${transcriptAdvice}`);
		if (Number(response.headers.get('content-length')) > largestBytes) throw new Error('it is over 100 MB');
		return Buffer.from(await response.arrayBuffer());
	} catch (error) {
		throw new UserError(
			`${url} could not be fetched (${messageOf(error)}). Save it, and name the file with --source.`,
			{cause: error},
		);
	}
}

export async function readSource({place, isMedia}: Source): Promise<Segment[]> {
	if (isMedia) throw new UserError(`${place} is audio or video. ${transcriptAdvice}`);
	if (isUrl(place)) return segmentsOf(await download(place), place);
	if (!isFile(place) || (statOf(place)?.size ?? 0) > largestBytes)
		throw new UserError(`${place} is not a file of at most 100 MB. Name the source with --source.`);
	return segmentsOf(readFileSync(place), place);
}
