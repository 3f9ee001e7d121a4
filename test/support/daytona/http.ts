export type Call = {
	readonly method: string;
	/** Without the query. */
	readonly path: string;
	readonly query: URLSearchParams;
	readonly body: string;
	readonly uploads: readonly Upload[];
};

export type Upload = {readonly path: string; readonly content: Buffer};

export type Reply = {readonly status: number; readonly body?: unknown; readonly headers?: Record<string, string>};

export function ok(body: unknown = {}): Reply {
	return {status: 200, body};
}

/** A `code` marks the error as the daemon's, and picks the SDK's subclass. */
export function refuse(status: number, message: string, code?: string): Reply {
	return {status, body: {statusCode: status, message, ...(code && {code, source: 'DAYTONA_DAEMON'})}};
}

export async function parseUploads(body: Buffer, contentType: string): Promise<Upload[]> {
	const form = await new Response(body, {headers: {'content-type': contentType}}).formData();
	const uploads: Upload[] = [];
	for (let index = 0; form.has(`files[${index}].path`); index++) {
		const file = form.get(`files[${index}].file`) as Blob;
		uploads.push({path: form.get(`files[${index}].path`) as string, content: Buffer.from(await file.arrayBuffer())});
	}
	return uploads;
}
