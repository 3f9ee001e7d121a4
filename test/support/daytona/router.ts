import type {IncomingMessage} from 'node:http';
import type {Account} from './account.ts';
import {Box} from './box.ts';
import {replyFor, takeFault} from './faults.ts';
import {serveFiles} from './file-routes.ts';
import {parseUploads, refuse, type Call, type Reply} from './http.ts';
import type {Log} from './log.ts';
import {serveProcesses} from './process-routes.ts';
import {serveSandboxes} from './sandbox-routes.ts';

export type Service = {readonly account: Account; readonly apiKey: string; readonly toolbox: string};

async function record({requests}: Account, request: IncomingMessage, bytes: Buffer): Promise<Call> {
	const {pathname: path, searchParams: query} = new URL(request.url ?? '/', 'http://127.0.0.1');
	const {method = 'GET', headers} = request;
	const type = headers['content-type'] ?? '';
	const isUpload = type.startsWith('multipart/');
	const uploads = isUpload ? await parseUploads(bytes, type) : [];
	const destinations = uploads.map((upload) => upload.path);
	const body = isUpload ? destinations.join('\n') : bytes.toString();
	requests.push({method, path, query: query.toString(), body, destinations});
	return {method, path, query, body, uploads};
}

function checkKey({apiKey}: Service, {headers}: IncomingMessage): Reply | undefined {
	return headers.authorization === `Bearer ${apiKey}` ? undefined : refuse(401, 'Invalid credentials');
}

function findStarted({liveBoxes}: Account, id: string | undefined): Box | Reply {
	const box = liveBoxes.find((one) => one.id === id);
	if (!box) return refuse(404, `Sandbox with ID ${id} not found`);
	return box.state === 'started' ? box : refuse(400, 'failed to resolve container IP. Is the Sandbox started?');
}

async function route({account, toolbox}: Service, call: Call): Promise<Reply | undefined> {
	const [, id, rest] = /^\/toolbox\/([^/]+)(.*)$/.exec(call.path) ?? [];
	if (!id) return serveSandboxes(account, call, toolbox);
	const box = findStarted(account, id);
	if (!(box instanceof Box)) return box;
	const line = `${call.method} ${rest}`;
	return serveFiles(box, line, call) ?? serveProcesses(box, line, call.body, account.commands);
}

export async function answer(service: Service, request: IncomingMessage): Promise<Reply> {
	const call = await record(service.account, request, Buffer.concat(await request.toArray()));
	const {method, path} = call;
	const refusal = checkKey(service, request);
	if (refusal) return refusal;
	const fault = takeFault(service.account.faults, method, path);
	if (!fault) return (await route(service, call)) ?? refuse(404, `Cannot ${method} ${path}`);
	if (fault.afterProcessing) await route(service, call);
	return replyFor(fault, method, path);
}

/** The log that a socket asks to follow, or why it may not. */
export async function admit(service: Service, request: IncomingMessage): Promise<Log | Reply> {
	const {method, path} = await record(service.account, request, Buffer.alloc(0));
	const refusal = checkKey(service, request);
	if (refusal) return refusal;
	const fault = takeFault(service.account.faults, method, path);
	if (fault) return replyFor(fault, method, path);
	const [, id, session = '', command] =
		/^\/toolbox\/([^/]+)\/process\/session\/([^/]+)\/command\/([^/]+)\/logs$/.exec(path) ?? [];
	const box = findStarted(service.account, id);
	if (!(box instanceof Box)) return box;
	const commands = box.sessions.get(decodeURIComponent(session))?.commands;
	return commands?.find((one) => one.id === command)?.log ?? refuse(404, 'command not found');
}
