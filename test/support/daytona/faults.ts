import {refuse, type Reply} from './http.ts';

export type Fault = {
	readonly method?: string;
	/** Tried on the whole path without its query: /api/sandbox/… or /toolbox/{id}/…. Sockets count as GET. */
	readonly path: RegExp;
	readonly status: number;
	/** Once, unless given. */
	readonly times?: number;
	/** Seconds, for a 429. */
	readonly retryAfter?: number;
	/** The request takes effect, and only the reply is lost. */
	readonly afterProcessing?: boolean;
};

export type PendingFault = Fault & {left: number};

export function takeFault(faults: readonly PendingFault[], method: string, path: string): Fault | undefined {
	const fault = faults.find(
		(one) => one.left > 0 && (one.method?.toUpperCase() ?? method) === method && path.search(one.path) >= 0,
	);
	if (fault) fault.left--;
	return fault;
}

function throttlerOf(method: string, path: string): string {
	if (method === 'GET' || !path.startsWith('/api/')) return 'authenticated';
	return path === '/api/sandbox' ? 'sandbox-create' : 'sandbox-lifecycle';
}

export function replyFor({status, retryAfter = 1}: Fault, method: string, path: string): Reply {
	if (status !== 429) return refuse(status, `Scripted failure ${status}`);
	return {
		...refuse(429, 'Too Many Requests'),
		headers: {[`Retry-After-${throttlerOf(method, path)}`]: String(retryAfter)},
	};
}
