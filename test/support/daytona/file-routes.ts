import {chmodSync, lstatSync, mkdirSync, rmSync, writeFileSync} from 'node:fs';
import {dirname, resolve, sep} from 'node:path';
import type {Box} from './box.ts';
import {ok, refuse, type Call, type Reply} from './http.ts';

// The files are the host's, so nothing outside the box's own folder is touched.
function locate({home, root}: Box, given: string): string | undefined {
	const path = resolve(home, given);
	return given && path.startsWith(root + sep) ? path : undefined;
}

function upload(box: Box, {uploads}: Call): Reply {
	const files: {path: string; bytes: number}[] = [];
	const errors: string[] = [];
	for (const {path, content} of uploads) {
		try {
			const target = locate(box, path);
			if (!target) throw new Error('permission denied');
			mkdirSync(dirname(target), {recursive: true});
			writeFileSync(target, content, {mode: 0o644});
			files.push({path, bytes: content.length});
		} catch (error) {
			errors.push(`${path}: ${(error as Error).message}`);
		}
	}
	return errors.length > 0 ? {status: 400, body: {errors, files}} : ok({files});
}

export function serveFiles(box: Box, route: string, call: Call): Reply | undefined {
	if (route === 'GET /user-home-dir' || route === 'GET /work-dir') return ok({dir: box.home});
	if (route === 'POST /files/bulk-upload') return upload(box, call);
	if (route !== 'POST /files/permissions' && route !== 'DELETE /files') return undefined;
	const path = locate(box, call.query.get('path') ?? '');
	if (!path) return refuse(403, 'permission denied');
	const found = lstatSync(path, {throwIfNoEntry: false});
	if (!found) return refuse(404, `${path}: no such file or directory`, 'FILE_NOT_FOUND');
	if (call.method === 'POST') {
		const mode = call.query.get('mode');
		if (mode) chmodSync(path, mode);
		return ok();
	}
	if (found.isDirectory() && call.query.get('recursive') !== 'true') return refuse(400, `${path} is a directory`);
	rmSync(path, {recursive: true});
	return {status: 204};
}
