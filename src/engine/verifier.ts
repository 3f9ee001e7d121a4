import {agentNameOf} from '../core/agent-names.ts';
import type {Arm} from '../core/arm.ts';
import {mentionsFile, type CaseInput} from '../core/case.ts';
import {hashOf} from '../core/hash.ts';
import type {Listing} from '../core/listing.ts';
import {unique} from '../core/lists.ts';
import {memo} from '../core/memo.ts';
import {nameList} from '../core/names.ts';
import {describeMismatch, type SentRequest} from '../core/request.ts';
import type {Attempt, Runner} from '../core/runner.ts';
import type {Shot} from '../core/shot.ts';
import type {Store} from '../store/store.ts';
import {describeDifference, listingProblem, listingSlots, type ExpectedRequest, type Slot} from './expected-request.ts';
import type {Probes} from './probes.ts';

// How many observations in a row replace a value. It takes one more than the value has had, within these bounds.
const toReplace = {least: 2, most: 4};

/**
 * Tells a lasting change in something that all shots should share, such as the model's id, from a single odd shot. What
 * one prompt alone causes never replaces a value that other prompts have had.
 */
class SteadyValue {
	private readonly seen = new Map<string, {times: number; readonly prompts: Set<string>}>();
	private streak: {readonly value: string; readonly prompts: readonly string[]} | undefined;

	constructor(private readonly predicted: string) {}

	hasSeen(value: string): boolean {
		return this.seen.has(value);
	}

	/** Returns the value to use from now on: `current`, or `value` once that is steady. */
	observe(current: string, value: string, prompt: string): string {
		const own = this.seen.get(value) ?? {times: 0, prompts: new Set()};
		this.seen.set(value, {times: own.times + 1, prompts: own.prompts.add(prompt)});
		const {times = 0, prompts: others = new Set()} = this.seen.get(current) ?? {};
		const prompts = [...(this.streak?.value === value ? this.streak.prompts : []), prompt];
		const isLong = prompts.length >= Math.min(Math.max(times + 1, toReplace.least), toReplace.most);
		const isWide = prompts.some((other) => other !== prompt) || [...others].every((other) => other === prompt);
		const isSteady =
			value === current || (isLong && isWide) || (value === this.predicted && own.prompts.size >= others.size);
		this.streak = isSteady ? undefined : {value, prompts};
		return isSteady ? value : current;
	}
}

/** What is stored with a shot about its real request. */
export type Stamp = Pick<Shot, 'verified' | 'request' | 'listing'>;

/** Why a shot does not count. A wrong `request` is retaken in a new process, and a wrong `reply` in any. */
export type Mismatch = {readonly wrong: 'request' | 'reply'; readonly reason: string; readonly sent?: SentRequest};

const unverifiedNotice =
	'These results are unverified: claude logged no request that could be checked, so each process takes one shot. An old Claude Code or managed settings can cause this.';

function wrongRequest(difference: string, sent?: SentRequest): Mismatch {
	return {wrong: 'request', reason: describeMismatch(difference), sent};
}

function contentOf({traits, listing, context, problem}: SentRequest): string {
	return hashOf(traits, listing, context, problem);
}

function ownEntries({staging}: Arm, listing: Listing): Listing {
	return listing.filter(({name}) => staging.skills.some((skill) => skill.name === name));
}

/** Decides whether a finished shot measured its arm, from the request that was really sent and the model that answered. */
export class Verifier {
	private readonly steadyValues = new Map<string, SteadyValue>();
	/** The contexts that unused processes have sent, each with the predicted one. */
	private readonly contexts = new Set<string>();

	constructor(
		private readonly store: Store,
		private readonly runner: Runner,
		private readonly probes: Probes,
		private readonly notify: (message: string) => void,
	) {}

	/** `earlier` is why the last try of this shot did not count. */
	check(arm: Arm, input: CaseInput, {request, trace}: Attempt, earlier?: Mismatch): Stamp | Mismatch {
		const stamp = this.checkRequest(arm, input, request);
		if ('wrong' in stamp) return stamp;
		if (earlier && request && 'traits' in request) this.blameReuse(arm, earlier, request);
		return this.checkModel(arm, input.prompt, trace.model) ?? stamp;
	}

	private steadyValue({key, predicted}: Pick<Slot, 'key' | 'predicted'>): SteadyValue {
		return memo(this.steadyValues, key, () => new SteadyValue(predicted));
	}

	private checkRequest(arm: Arm, input: CaseInput, sent: Attempt['request']): Stamp | Mismatch {
		const {prompt, history} = input;
		const {expected} = this.probes.of(arm);
		if (!sent) return {verified: true};
		if ('unverifiable' in sent) {
			this.notify(sent.unverifiable);
			return {verified: false};
		}
		if ('unlogged' in sent) {
			this.notify(unverifiedNotice);
			return sent.reused ? wrongRequest('a reused process logged none') : {verified: false};
		}
		if (!expected?.probe.traits) return {verified: false};

		const problem = sent.problem ?? listingProblem(sent, expected.probe.listing, arm.staging.skills, prompt);
		if (problem !== undefined) return wrongRequest(problem, sent);
		if (sent.listedLate?.length && !mentionsFile(prompt))
			this.notify(
				`After a history, ${nameList(sent.listedLate)} was listed beside the prompt and not in the first turn, which may affect the rates.`,
			);
		const listing = expected.keepListing(sent.listing);
		const differences = [
			...this.compare(arm, expected, input, sent),
			...(history ? this.compareOwnEntries(arm, expected, sent) : []),
		];
		if (differences.length > 0) return wrongRequest(differences.join('; '), sent);
		if (!this.hasKnownContext(expected, sent))
			return wrongRequest('it holds text that a new process did not send', sent);
		return {verified: true, request: expected.key, listing};
	}

	// The words of a prompt can add a reminder, so only a reused process is held to a known context.
	private hasKnownContext({probe}: ExpectedRequest, {context, reused}: SentRequest): boolean {
		const key = `${probe.context} ${context}`;
		if (!reused) this.contexts.add(key);
		return context === probe.context || this.contexts.has(key);
	}

	private compare(arm: Arm, expected: ExpectedRequest, {prompt, history}: CaseInput, sent: SentRequest): string[] {
		const {listing} = expected;
		const adopted: string[] = [];
		// A mentioned file adds the skills whose `paths` match it, and a history's listing comes from a free request.
		const slots = expected.slots.filter(
			({name}) => !(mentionsFile(prompt) || history) || (name !== listingSlots.names && name !== listingSlots.text),
		);
		const differences = slots.flatMap((slot) => {
			const [before, seen] = [expected.valueOf(slot), expected.read(slot, sent)];
			const isNormal = this.isNormal(expected, slot, sent);
			const after = this.observe(expected, slot, prompt, sent, isNormal);
			if (after !== before) this.store.keepServed(slot.key, after);
			if (after !== seen) return [describeDifference(slot.name, [before, seen], [listing, sent.listing])];
			if (after === before || seen === slot.predicted) return [];
			if (!isNormal)
				adopted.push(describeDifference(slot.name, [slot.predicted, seen], [expected.probe.listing, sent.listing]));
			else if (slot.name === listingSlots.text) adopted.push(...this.newsOfOwnEntries(arm, expected, sent));
			return [];
		});
		if (adopted.length > 0)
			this.notify(
				`The real request differs from the free probe's: ${unique(adopted).join('; ')}. Results are for the real one.`,
			);
		return unique(differences);
	}

	// An account's skills come with every variant. What they do to the project's own entries is said when that changes.
	private newsOfOwnEntries(arm: Arm, {probe}: ExpectedRequest, sent: SentRequest): string[] {
		const own: [Listing, Listing] = [ownEntries(arm, probe.listing), ownEntries(arm, sent.listing)];
		const difference = hashOf(own[0]) === hashOf(own[1]) ? '' : describeDifference(listingSlots.text, ['', ''], own);
		const key = hashOf('own entries', arm.provider.identity, probe.model);
		if ((this.store.lastServed(key) ?? hashOf('')) === hashOf(difference)) return [];
		this.store.keepServed(key, hashOf(difference));
		return difference === '' ? [] : [difference];
	}

	// A free request has no login, which adds built-in skills and so can push a description out of the real listing.
	private compareOwnEntries(arm: Arm, {probe, listing: real}: ExpectedRequest, sent: SentRequest): string[] {
		const own = (listing: Listing): Listing => ownEntries(arm, listing);
		const differsFrom = (listing: Listing): boolean => hashOf(own(listing)) !== hashOf(own(sent.listing));
		if (!differsFrom(real)) return [];
		const difference = describeDifference(listingSlots.text, ['', ''], [own(real), own(sent.listing)]);
		if (differsFrom(probe.listing)) return [difference];
		this.notify(`A shot with a history gets the free probe's listing. Compared with a real request, ${difference}.`);
		return [];
	}

	/** Whether no probe could have predicted the slot, so that the first real request sets it. */
	private isNormal(expected: ExpectedRequest, slot: Slot, sent: SentRequest): boolean {
		const current = expected.valueOf(slot);
		if (this.steadyValue(slot).hasSeen(current)) return false;
		if (slot.name === listingSlots.text) {
			// Real listings are known to have other skills.
			const names = expected.slots.find(({name}) => name === listingSlots.names);
			const known = names && expected.valueOf(names);
			return names !== undefined && known !== names.predicted && known === expected.read(names, sent);
		}
		const {traits = [], skills = []} = expected.probe.unpredicted ?? {};
		if (current !== slot.predicted || sent.reused || sent.fellBack) return false;
		if (slot.name !== listingSlots.names) return traits.includes(slot.name);
		const changes = expected.read(slot, sent).split(' ');
		return changes.every((change) => skills.some((skill) => change === `+${skill}`));
	}

	private observe(expected: ExpectedRequest, slot: Slot, prompt: string, sent: SentRequest, isNormal: boolean): string {
		const [current, seen] = [expected.valueOf(slot), expected.read(slot, sent)];
		const steady = this.steadyValue(slot);
		if (isNormal) return steady.observe(seen, seen, prompt);
		// A reused process may be the cause of a difference, so it has no say in one.
		return sent.reused && seen !== current ? current : steady.observe(current, seen, prompt);
	}

	private blameReuse(arm: Arm, {sent, reason}: Mismatch, retaken: SentRequest): void {
		if (!sent?.reused || sent.fellBack || retaken.fellBack || contentOf(sent) === contentOf(retaken)) return;
		if (this.runner.stopReuse(arm, `a reused process sent a ${reason}`))
			this.notify(
				`A reused process sent a ${reason}. That shot was retaken, and processes of this ${agentNameOf(arm.agent)} are no longer reused.`,
			);
	}

	private checkModel(arm: Arm, prompt: string, seen: string | undefined): Mismatch | undefined {
		const {expected, servedKey} = this.probes.of(arm);
		if (seen === undefined || !expected || servedKey === undefined) return undefined;
		const before = this.store.lastServed(servedKey) ?? seen;
		const after = this.steadyValue({key: servedKey, predicted: expected.probe.model}).observe(before, seen, prompt);
		this.store.keepServed(servedKey, after);
		if (after !== before)
			this.notify(`${after} now answers for ${arm.model}, so shots that ${before} answered do not count.`);
		if (after === seen) return undefined;
		this.notify(`A reply came from ${seen} instead of ${after}, so its shot was retaken.`);
		return {wrong: 'reply', reason: `the reply came from ${seen} instead of ${after}`};
	}
}
