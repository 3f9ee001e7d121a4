// The Messages API's documented rules for the prompt cache, applied to real requests. It shares no code with the product.
import {createHash} from 'node:crypto';

const prices = {plain: 1, cacheWrite: 1.25, cacheRead: 0.1};
const lifeMs = 300_000;
const leastTokens = 1024;
const lookBackBlocks = 20;
const charactersPerToken = 4;

const blocksIn = (content = []) => (typeof content === 'string' ? [{type: 'text', text: content}] : content);

// Claude Code's first system block is a billing header that varies with the prompt. It is taken to be no part of the input.
function blocksOf({tools = [], system, messages}) {
	return [
		...tools,
		...blocksIn(system).filter(({text}) => !text.startsWith('x-anthropic-billing-header:')),
		...messages.flatMap(({role, content}) => blocksIn(content).map((block) => ({role, ...block}))),
	];
}

// For each block: the hash and the size of the request up to its end, and whether it is marked as a breakpoint.
function prefixesOf(body) {
	const hash = createHash('sha256').update(body.model);
	let tokens = 0;
	return blocksOf(body).map(({cache_control: mark, ...block}) => {
		const json = JSON.stringify(block);
		tokens += Math.ceil(json.length / charactersPerToken);
		return {key: hash.update(json).copy().digest('hex'), tokens, isMarked: Boolean(mark)};
	});
}

/** One account's cache, which starts empty. */
export function makeBilling(now = Date.now) {
	const expiries = new Map();
	const bodies = [];
	const total = {plain: 0, cacheWrite: 0, cacheRead: 0};
	const keep = (prefixes) => {
		for (const {key} of prefixes) expiries.set(key, now() + lifeMs);
	};
	return {
		bodies,
		total,
		/** Bills a request as it arrives. What it writes can be read once `begin` has been called. */
		bill(body) {
			const prefixes = prefixesOf(body);
			const breakpoints = prefixes.filter(({isMarked, tokens}) => isMarked && tokens >= leastTokens);
			const hits = prefixes.filter(
				({key}, index) =>
					expiries.get(key) > now() && prefixes.slice(index, index + lookBackBlocks).some(({isMarked}) => isMarked),
			);
			keep(hits);
			const cacheRead = hits.at(-1)?.tokens ?? 0;
			const cached = Math.max(cacheRead, breakpoints.at(-1)?.tokens ?? 0);
			const tokens = {plain: prefixes.at(-1).tokens - cached, cacheWrite: cached - cacheRead, cacheRead};
			for (const kind of Object.keys(total)) total[kind] += tokens[kind];
			bodies.push(body);
			return {tokens, begin: () => keep(breakpoints)};
		},
	};
}

/** In plain input tokens. */
export function costOf({plain, cacheWrite, cacheRead}) {
	return prices.plain * plain + prices.cacheWrite * cacheWrite + prices.cacheRead * cacheRead;
}

/** The least that these requests can cost: each is sent after the reply to the one before, and nothing expires. */
export function floorOf(bodies) {
	const billing = makeBilling(() => 0);
	for (const body of bodies) billing.bill(body).begin();
	return costOf(billing.total);
}
