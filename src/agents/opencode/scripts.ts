// Two modules that run inside OpenCode. They are text, so that the bundler does not change them.

/** Starts each line of output that is meant for us. */
export const lineMark = 'skillwatch:';

/** If this variable is set, the process may fetch only URLs that start with its value. */
export const onlyUrlVariable = 'SKILLWATCH_ONLY_URL';

/**
 * Permissions cannot hold a shot to one request: a call with an invented name fails before it asks, and OpenCode then
 * sends the next request at once. Its hooks can, whatever the user's settings allow. OpenCode also hides the HTTP
 * status of a failure that it retries, so the plugin reads that from the response, which it passes on untouched.
 */
export const pluginScript = String.raw`
const report = (line) => process.stdout.write('\n${lineMark}' + JSON.stringify(line) + '\n');
const onlyUrl = process.env.${onlyUrlVariable};
const events = /^(?:message\.(?:updated|part\.(?:updated|delta))|session\.(?:status|error)|permission\.asked)$/;

const send = globalThis.fetch;
globalThis.fetch = Object.assign(async (input, init) => {
	if (onlyUrl && !String(input.url ?? input).startsWith(onlyUrl)) throw new Error('A free request may not leave this machine');
	const sent = new Headers(init?.headers ?? input.headers);
	const sessionID = sent.get('x-opencode-session-id') ?? sent.get('x-session-affinity') ?? sent.get('x-opencode-session');
	const response = await send(input, init);
	const {status, headers} = response;
	const waits = {retryAfter: headers.get('retry-after'), retryAfterMs: headers.get('retry-after-ms')};
	if (sessionID) report({type: 'response', properties: {sessionID, status, ...waits}});
	return response;
}, send);

export const Skillwatch = async () => {
	const asked = new Set();
	report({type: 'ready', properties: {}});
	return {
		async event({event}) {
			if (event.type === 'session.deleted') asked.delete(event.properties.info.id);
			if (events.test(event.type)) report(event);
		},
		async 'experimental.chat.system.transform'({sessionID}, {system}) {
			if (!asked.has(sessionID)) report({type: 'system', properties: {sessionID, text: system.join('\n')}});
		},
		async 'chat.params'({sessionID}) {
			if (asked.has(sessionID)) throw new Error('A shot has one request');
			asked.add(sessionID);
			report({type: 'request', properties: {sessionID}});
		},
		async 'tool.execute.before'() {
			throw new Error('No tool runs in a shot');
		},
	};
};
`;

/**
 * Takes the place of the provider's SDK in probes, so that the ids of the provider and the model stay the real ones.
 * They choose the system prompt and the tools. It posts what OpenCode gives to any SDK, and gets stream parts back.
 */
export const loopbackScript = String.raw`
export function createLoopback({name}) {
	const languageModel = (modelId) => ({
		specificationVersion: 'v3',
		provider: name,
		modelId,
		supportedUrls: {},
		async doStream({abortSignal, headers, ...call}) {
			const options = {method: 'POST', body: JSON.stringify(call), signal: abortSignal};
			const parts = await (await fetch(process.env.${onlyUrlVariable} + '/call', options)).json();
			const start = (controller) => {
				for (const part of parts) controller.enqueue(part);
				controller.close();
			};
			return {stream: new ReadableStream({start})};
		},
	});
	const kinds = ['languageModel', 'responses', 'chat', 'messages', 'agenticChat', 'workflowChat'];
	return Object.assign((modelId) => languageModel(modelId), Object.fromEntries(kinds.map((kind) => [kind, languageModel])));
}
`;
