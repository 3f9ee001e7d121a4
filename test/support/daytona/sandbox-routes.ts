import type {Account} from './account.ts';
import type {Box, CreateBody} from './box.ts';
import {ok, refuse, type Call, type Reply} from './http.ts';

function describe({createBody, id, name, state, labels, env}: Box, toolboxProxyUrl: string): object {
	return {...createBody, id, name, state, labels, env, toolboxProxyUrl};
}

function create(account: Account, body: CreateBody, toolbox: string): Reply {
	const {liveBoxes, quota} = account;
	if (!body.buildInfo && (body.cpu ?? body.memory ?? body.disk) !== undefined)
		return refuse(400, 'Cannot specify Sandbox resources when using a snapshot');
	if (liveBoxes.some(({name}) => name === body.name))
		return refuse(409, `Sandbox with name ${body.name} already exists`);
	if (liveBoxes.length >= quota) return refuse(400, `Total disk limit exceeded. Maximum allowed: ${quota * 3}GiB.`);
	return ok(describe(account.create(body), toolbox));
}

function list(account: Account, query: URLSearchParams, toolbox: string): Reply {
	const labels = Object.entries(JSON.parse(query.get('labels') ?? '{}') as Record<string, string>);
	const states = query.getAll('states').flatMap((value) => value.split(','));
	const shownState = ({state}: Box): string => (state === 'destroyed' && account.staleLists ? 'started' : state);
	// The cursor is a place among all boxes, so that deleting while listing skips none.
	const matching = account.boxes
		.slice(Number(query.get('cursor') ?? 0))
		.filter((box) => shownState(box) !== 'destroyed' && (states.length === 0 || states.includes(shownState(box))))
		.filter((box) => labels.every(([key, value]) => box.labels[key] === value));
	const limit = Math.min(Number(query.get('limit') ?? 100), 200);
	const next = matching[limit];
	return ok({
		items: matching.slice(0, limit).map((box) => ({...describe(box, toolbox), state: shownState(box)})),
		nextCursor: next ? String(account.boxes.indexOf(next)) : null,
	});
}

export function serveSandboxes(
	account: Account,
	{method, path, query, body}: Call,
	toolbox: string,
): Reply | undefined {
	if (path === '/api/sandbox' && method === 'POST') return create(account, JSON.parse(body) as CreateBody, toolbox);
	if (path === '/api/sandbox' && method === 'GET') return list(account, query, toolbox);
	const [, key, rest] = /^\/api\/sandbox\/([^/]+)(.*)$/.exec(path) ?? [];
	if (!key) return undefined;
	const box = account.liveBoxes.find(({id, name}) => id === key || name === decodeURIComponent(key));
	if (!box) return refuse(404, `Sandbox with ID or name ${key} not found`);
	switch (`${method} ${rest}`) {
		case 'GET ':
			return ok(describe(box, toolbox));
		case 'GET /toolbox-proxy-url':
			return ok({url: toolbox});
		case 'POST /last-activity':
			return {status: 201};
		case 'POST /start':
		case 'POST /stop':
			if (box.state === 'creating') return refuse(409, 'Sandbox state change in progress');
			if (rest === '/stop') account.stop(box);
			else box.state = 'started';
			return ok(describe(box, toolbox));
		case 'DELETE ':
			account.destroy(box);
			return ok({...describe(box, toolbox), state: 'destroying'});
		default:
			return undefined;
	}
}
