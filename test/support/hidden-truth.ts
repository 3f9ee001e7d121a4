// A scripted model whose true rates are known. It shows how well a search uses its shots, and nothing about Claude.
//
// Sixteen topics belong to the skill "target", to two neighbours, or to nobody. Each has four terms, and shares a general
// term with the topics of its field. A description reaches a prompt best by its own term, less by another of its topic,
// and least by the general one. "Not for" rules a topic out. Each prompt and each wording has a fixed bias.

export type Problem = 'narrow' | 'greedy' | 'nearly';
type Listing = readonly {readonly name: string; readonly description: string}[];
type Labelled = {readonly owner: string; readonly prompt: string};

export type World = {
	readonly skills: readonly {readonly name: string; readonly description: string; readonly body: string}[];
	readonly cases: readonly Labelled[];
	/** One shot. */
	readonly route: (listing: Listing, prompt: string) => string | undefined;
	/** The writer's reply to a request. */
	readonly write: (request: string) => string | undefined;
	/** The exact rates on prompts that no search has seen. Half of them are the skill's own. */
	readonly truth: (description: string) => {readonly accuracy: number; readonly neighbours: number};
};

const fields = ['ttt-', 'ttnn-', 'tss-', 'ns-'];
const owners: Record<string, string> = {t: 'target', n: 'north', s: 'south', '-': 'nobody'};
const reach = {term: 1, topic: 0.85, field: 0.68, needed: 0.42};

function generator(key: string): () => number {
	let state = 2_166_136_261;
	for (let at = 0; at < key.length; at++) state = Math.imul(state ^ key.charCodeAt(at), 16_777_619);
	return () => {
		state = (state + 0x9e_37_79_b9) | 0;
		const once = Math.imul(state ^ (state >>> 16), 0x85_eb_ca_6b);
		const twice = Math.imul(once ^ (once >>> 13), 0xc2_b2_ae_35);
		return (((twice ^ (twice >>> 16)) >>> 0) + 0.5) / 2 ** 32;
	};
}

function bias(key: string): number {
	const next = generator(key);
	return Math.sqrt(-2 * Math.log(next())) * Math.cos(2 * Math.PI * next());
}

const termsIn = (text = ''): string[] => [...new Set(text.match(/\bzq[a-z]+/g))];
const average = (values: number[]): number => values.reduce((a, b) => a + b, 0) / values.length;

function wording(wanted: string[], excluded: string[] = []): string {
	const list = (terms: string[]): string => [...new Set(terms)].join(', ');
	return `Use for ${list(wanted)}.${excluded.length > 0 ? ` Not for ${list(excluded)}.` : ''}`;
}

/** A `blind` writer edits at random. */
export function makeWorld(problem: Problem, seed: number, {blind = false} = {}): World {
	const random = generator(`${problem} ${seed}`);
	const oneOf = <T>(items: readonly T[]): T => items[Math.floor(random() * items.length)]!;
	const mixed = <T>(items: readonly T[]): T[] =>
		items
			.map((item) => ({item, place: random()}))
			.sort((a, b) => a.place - b.place)
			.map(({item}) => item);
	const newTerm = (): string => `zq${Array.from({length: 7}, () => oneOf(Array.from('bcdfghjkmnprtvwx'))).join('')}`;
	const topics = fields.flatMap((letters) => {
		const general = newTerm();
		return Array.from(letters, (letter) => ({
			owner: owners[letter]!,
			general,
			terms: Array.from({length: 4}, newTerm),
		}));
	});
	const topicOf = new Map(topics.flatMap((topic) => topic.terms.map((term) => [term, topic] as const)));
	const topicsOf = (...names: string[]) => mixed(topics.filter(({owner}) => names.includes(owner)));
	const termsFor = (some: typeof topics): string[] => some.map(({terms}) => oneOf(terms));
	const synonym = (term: string): string => oneOf(topicOf.get(term)?.terms ?? [term]);
	const promptOn = (term: string): string => `Request ${Math.floor(random() * 1e6)} is about ${term}`;

	const own = topicsOf('target');
	const first =
		problem === 'greedy' ? own.map(({general}) => general) : termsFor(own.slice(0, problem === 'narrow' ? 2 : 5));
	const skills = [
		{
			name: 'target',
			description: wording(first),
			body: `It handles ${termsFor(topicsOf('target').slice(0, 3)).join(', ')}.`,
		},
		...['north', 'south'].map((name) => ({name, description: wording(termsFor(topicsOf(name))), body: 'It helps.'})),
	];
	const labelled = (quarter: number): Labelled[] =>
		(
			[
				[topicsOf('target'), 2],
				[topicsOf('north', 'south'), 1],
				[topicsOf('nobody'), 1],
			] as const
		).flatMap(([some, quarters]) =>
			Array.from({length: quarter * quarters}, (_, at) => some[at % some.length]!).map(({owner, terms}) => ({
				owner,
				prompt: promptOn(oneOf(terms)),
			})),
		);
	const [cases, unseen] = [labelled(5), labelled(120)];

	const reachOf = (description: string, term: string): number => {
		const [wanted = [], excluded = []] = description.split('Not for').map((part) => termsIn(part));
		const topic = topicOf.get(term);
		const hasTopic = (terms: string[]): boolean => terms.some((one) => topicOf.get(one) === topic);
		if (!topic || hasTopic(excluded)) return 0;
		return wanted.includes(term)
			? reach.term
			: hasTopic(wanted)
				? reach.topic
				: wanted.includes(topic.general)
					? reach.field
					: 0;
	};
	const chancesOn = (listing: Listing, prompt: string): Map<string, number> => {
		const odds = listing.map(({name, description}) => {
			const lean = 1.8 * bias(prompt + name) + 0.7 * bias(prompt + description);
			return Math.exp(12 * (reachOf(description, termsIn(prompt)[0] ?? '') - reach.needed) + lean);
		});
		const total = odds.reduce((a, b) => a + b, 1);
		return new Map(listing.map(({name}, at) => [name, odds[at]! / total]));
	};

	// It acts on 8 failures in 10, forgets 1 term in 10, and does not know who owns a topic.
	const rewrites = (part: (title: string) => string): string[] => {
		const some = (terms: string[], share: number): string[] => terms.filter(() => random() < share);
		const [old = [], excluded = []] = part('The description of \\S+')
			.split('Not for')
			.map((text) => termsIn(text));
		const [body, missed, falseFires] = ['The start of its body', 'Missed prompts', 'False fires'].map((title) =>
			termsIn(part(title)),
		) as [string[], string[], string[]];
		const patches = (): string[] => some(missed, 0.8).map(synonym);
		return [
			[...some(old, 0.9), ...patches()],
			[...some(old, 0.9), ...some(missed, 0.8).map((term) => topicOf.get(term)?.general ?? term)],
			[...some(old, 0.9), ...patches(), ...some(body, 0.8)],
			[...some(old, 0.9).filter((term) => topicOf.has(term)), ...patches(), ...body],
		].map((wanted) =>
			blind
				? wording([...some(old, 0.8), ...termsFor([oneOf(topics), oneOf(topics)])])
				: wording(wanted.length > 0 ? wanted : old, [...some(excluded, 0.9), ...some(falseFires, 0.8).map(synonym)]),
		);
	};
	// It writes about the terms that it is shown: three topics of the body, and the neighbours'.
	const drafts = (request: string): object[] => {
		const [about = '', others = ''] = request.split('Its neighbours:');
		const ofNeighbours = [...others.matchAll(/^- (\S+): (.*)/gm)].flatMap(([, skill, text]) =>
			termsIn(text).map((term) => ({skill, term})),
		);
		const ofBody = termsIn(about.split('It handles').at(-1));
		return [
			...[...ofBody, ...ofBody].map((term) => ({kind: 'generic', prompt: promptOn(synonym(term))})),
			...[...ofNeighbours, ...ofNeighbours].map(({skill, term}) => ({
				kind: 'sibling',
				skill,
				prompt: promptOn(synonym(term)),
			})),
		];
	};

	return {
		skills,
		cases,
		route(listing, prompt) {
			let left = random();
			return [...chancesOn(listing, prompt)].find(([, chance]) => (left -= chance) < 0)?.[0];
		},
		write(request) {
			const part = (title: string): string =>
				new RegExp(`${title}:\\n([^]*?)\\n\\n`).exec(request.replace(/\n\n+(?=It handles)/, '\n'))?.[1] ?? '';
			return JSON.stringify(
				request.includes('Missed prompts:') ? {descriptions: rewrites(part)} : {cases: drafts(request)},
			);
		},
		truth(description) {
			const listing = [{name: 'target', description}, ...skills.slice(1)];
			const rates = unseen.map(({owner, prompt}) => {
				const chances = chancesOn(listing, prompt);
				return owner === 'nobody' ? 1 - chances.get('target')! : chances.get(owner)!;
			});
			return {accuracy: average(rates), neighbours: average(rates.slice(240, 360))};
		},
	};
}
