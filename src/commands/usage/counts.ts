import {isBefore} from '../../agents/claude-code/find-binary.ts';
import {idKey, type Origin} from './events.ts';
import {slashSkillOf, type OwnName} from './skill-names.ts';
import type {Call, Turn} from './turns.ts';

export const statuses = ['used', 'never-used', 'never-offered', 'unknown'] as const;

type Uses = {
	byModel: number;
	bySlash: number;
	bySubagent: number;
	/** Calls of the model that failed or were denied. They are no use. */
	rejected: number;
	lastUsed: string | null;
};

export type SkillUsage = Readonly<Uses> & {
	readonly name: string;
	/** The sessions in which it was listed. Null if none is known, and some do not record their listing. */
	readonly offeredIn: number | null;

	readonly status: (typeof statuses)[number];
	readonly inProject: boolean;
};

export type Totals = {
	readonly sessions: number;
	readonly sessionsWithoutListing: number;
	/** The times of the first and the last turn. */
	readonly from: string | null;
	readonly to: string | null;
	readonly skills: SkillUsage[];
};

/** The sessions that listed a skill, as a bit each, since a set would take a hundred times the memory. */
type Offer = {readonly bits: number[]; count: number};
type Session = {isListed: boolean; hasReply: boolean; readonly number: number};

const firstKnownToRecordListing = '2.1.193';
const noUses: Readonly<Uses> = {byModel: 0, bySlash: 0, bySubagent: 0, rejected: 0, lastUsed: null};

// The API's ids are unique. A gateway or a local model may number the calls of each session from 0.
function idOf({id, origin}: Call): string {
	return id.length >= 20 ? id : origin.id + id;
}

// In such a version, a session without a listing had no skills on offer, as with --disallowedTools Skill.
function recordsListing({version = ''}: Origin): boolean {
	return /^\d+\.\d+\.\d+/.test(version) && !isBefore(version, firstKnownToRecordListing);
}

export function totalUses({byModel, bySlash, bySubagent}: Uses): number {
	return byModel + bySlash + bySubagent;
}

/** Counts each use once, however many files and branches hold a copy of it. */
export class Counts {
	private readonly sessions = new Map<string, Session>();
	private readonly uses = new Map<string, Uses>();
	private readonly counted = new Set<number>();
	private readonly offers = new Map<string, Offer>();
	private latest: {session?: Session; listed?: ReadonlySet<string>; offers?: Offer[]} = {};
	private first = '';
	private last = '';

	constructor(private readonly ownName: OwnName) {}

	addTurn(turn: Turn, file: string): void {
		const {input, origin, calls, context, saw} = turn;
		const slash = slashSkillOf(turn, this.ownName);
		// A session in which the user only typed /model or /exit is none.
		if (input.kind !== 'prompt' && slash === undefined && !saw.has('reply')) return;
		const id = origin.session ?? file;
		const session = this.sessions.get(id) ?? {isListed: false, hasReply: false, number: this.sessions.size};
		this.sessions.set(id, session);
		session.hasReply ||= saw.has('reply');
		if (origin.at !== '' && (this.first === '' || origin.at < this.first)) this.first = origin.at;
		if (origin.at > this.last) this.last = origin.at;
		const {listed} = context;
		if (listed) this.addListing(session, listed);
		else if (saw.has('reply') && recordsListing(origin)) session.isListed = true;
		const named = (name: string): string => this.ownName(name, listed) ?? name;
		if (slash !== undefined) this.addUse(origin.id, named(slash), 'bySlash', origin);
		for (const call of calls)
			this.addUse(idOf(call), named(call.name), call.isRejected ? 'rejected' : 'byModel', call.origin);
	}

	addSubagentCall(call: Call): void {
		const {name, origin, isRejected} = call;
		if (!isRejected) this.addUse(idOf(call), this.ownName(name) ?? name, 'bySubagent', origin);
	}

	/** The project's skills, and then the others that were used. The most used come first. */
	totals(own: readonly string[]): Totals {
		const sessions = this.sessions.size;
		const silent = [...this.sessions.values()].filter(({isListed, hasReply}) => hasReply && !isListed).length;
		const isKnown = silent === 0 && [...this.sessions.values()].some(({isListed}) => isListed);
		const used = [...this.uses].flatMap(([name, uses]) => (totalUses(uses) > 0 ? [name] : []));
		const skills = [...new Set([...own, ...used])].map((name): SkillUsage => {
			const uses = this.uses.get(name) ?? noUses;
			const offeredIn = this.offers.get(name)?.count ?? (isKnown ? 0 : null);
			const unused = offeredIn === null ? 'unknown' : offeredIn > 0 ? 'never-used' : 'never-offered';
			return {name, ...uses, offeredIn, status: totalUses(uses) > 0 ? 'used' : unused, inProject: own.includes(name)};
		});
		skills.sort(
			(a, b) =>
				Number(b.inProject) - Number(a.inProject) ||
				totalUses(b) - totalUses(a) ||
				statuses.indexOf(a.status) - statuses.indexOf(b.status) ||
				(a.name < b.name ? -1 : 1),
		);
		return {sessions, sessionsWithoutListing: silent, from: this.first || null, to: this.last || null, skills};
	}

	private addListing(session: Session, listed: ReadonlySet<string>): void {
		if (this.latest.session === session && this.latest.listed === listed) return;
		const offers =
			(this.latest.listed === listed && this.latest.offers) || [...listed].map((name) => this.offerOf(name, listed));
		this.latest = {session, listed, offers};
		session.isListed = true;
		const [word, bit] = [Math.floor(session.number / 30), 1 << (session.number % 30)];
		for (const offer of offers) {
			const bits = offer.bits[word] ?? 0;
			if ((bits & bit) === 0) offer.count++;
			offer.bits[word] = bits | bit;
		}
	}

	private offerOf(recorded: string, listed: ReadonlySet<string>): Offer {
		const name = this.ownName(recorded, listed) ?? recorded;
		const offer = this.offers.get(name) ?? {bits: [], count: 0};
		this.offers.set(name, offer);
		return offer;
	}

	private addUse(id: string, name: string, how: Exclude<keyof Uses, 'lastUsed'>, {at}: Origin): void {
		const key = idKey(id);
		if (id !== '' && this.counted.has(key)) return;
		this.counted.add(key);
		const uses = this.uses.get(name) ?? {...noUses};
		this.uses.set(name, uses);
		uses[how]++;
		if (how !== 'rejected' && at > (uses.lastUsed ?? '')) uses.lastUsed = at;
	}
}

// One call by hand is no habit.
export function isSlashOnly({bySlash, byModel, bySubagent}: SkillUsage): boolean {
	return bySlash > 1 && byModel + bySubagent === 0;
}
