import {resolve} from 'node:path';
import type {Box} from './box.ts';
import type {Command} from './command.ts';
import {killAll} from './family.ts';
import {ok, refuse, type Reply} from './http.ts';
import {Session} from './session.ts';

type Execute = {command: string; cwd?: string; envs?: Record<string, string>; timeout?: number};
type Exec = {command: string; runAsync?: boolean; async?: boolean; suppressInputEcho?: boolean};

async function execute(box: Box, {command, cwd = '.', envs, timeout}: Execute): Promise<Reply> {
	const {child, family} = box.startShell(['-c', `exec 2>&1 </dev/null\n${command}`], resolve(box.home, cwd), envs);
	let result = '';
	let timedOut = false;
	for (const stream of [child.stdout, child.stderr])
		stream.setEncoding('utf8').on('data', (chunk: string) => (result += chunk));
	const expire = (): void => {
		timedOut = true;
		killAll(family);
		for (const stream of [child.stdout, child.stderr]) stream.destroy();
	};
	const timer = timeout ? setTimeout(expire, timeout * 1000) : undefined;
	const code = await new Promise<number | null>((done) => child.on('close', done));
	clearTimeout(timer);
	if (timedOut) return refuse(408, 'command execution timeout', 'PROCESS_EXECUTION_TIMEOUT');
	if (box.state !== 'started') return refuse(502, 'The sandbox went away');
	return ok({exitCode: code === null || code < 0 ? -1 : code, result});
}

async function exec(session: Session, request: Exec): Promise<Reply> {
	const command = session.run(request.command, !request.suppressInputEcho);
	if (request.runAsync ?? request.async) return {status: 202, body: {cmdId: command.id}};
	await command.over;
	if (command.exitCode === undefined) return refuse(410, 'session ended', 'SESSION_ENDED');
	return ok({cmdId: command.id, exitCode: command.exitCode, ...command.log.read()});
}

function serveCommand(command: Command, route: string, body: string): Reply | undefined {
	if (route === 'GET ') return ok(command);
	if (route === 'GET /logs') return ok(command.log.read());
	if (route !== 'POST /input') return undefined;
	if (command.exitCode !== undefined) return refuse(410, 'command has completed', 'COMMAND_ALREADY_COMPLETED');
	command.input((JSON.parse(body) as {data: string}).data);
	return {status: 204};
}

/** `commands` collects the text of each command that is run. */
export async function serveProcesses(
	box: Box,
	route: string,
	body: string,
	commands: string[],
): Promise<Reply | undefined> {
	const note = <Request extends {command: string}>(request: Request): Request => {
		commands.push(request.command);
		return request;
	};
	if (route === 'POST /process/execute') return execute(box, note(JSON.parse(body) as Execute));
	if (route === 'GET /process/session') return ok([...box.sessions.values()]);
	if (route === 'POST /process/session') {
		const {sessionId} = JSON.parse(body) as {sessionId: string};
		if (box.sessions.has(sessionId)) return refuse(409, 'session already exists');
		box.sessions.set(sessionId, new Session(sessionId, box.startShell([]), box.root));
		return {status: 201};
	}
	const [, method, id, commandId, rest] =
		/^(\w+) \/process\/session\/([^/]+)(?:\/command\/([^/]+))?(.*)$/.exec(route) ?? [];
	if (!id) return undefined;
	const session = box.sessions.get(decodeURIComponent(id));
	if (!session) return refuse(404, 'session not found');
	const action = `${method} ${rest}`;
	if (commandId) {
		const command = session.commands.find((one) => one.id === commandId);
		return command ? serveCommand(command, action, body) : refuse(404, 'command not found');
	}
	if (action === 'GET ') return ok(session);
	if (action === 'POST /exec')
		return session.ended
			? refuse(410, 'session ended', 'SESSION_ENDED')
			: exec(session, note(JSON.parse(body) as Exec));
	if (action !== 'DELETE ') return undefined;
	await session.terminate();
	if (box.sessions.get(session.sessionId) === session) box.sessions.delete(session.sessionId);
	return {status: 204};
}
