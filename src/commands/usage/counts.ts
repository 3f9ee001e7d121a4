import {isBefore} from '../../agents/claude-code/find-binary.ts';
import {memo} from '../../core/memo.ts';
import {idKey, type Origin} from './events.ts';
import {slashSkillOf, type Call, type OwnName, type Turn} from './turns.ts';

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

/** The sessions that listed a skill, as a bit each, since sets of them would take a hundred times the memory. */
type Offer = {readonly bits: number[]; count: number};
type Session = {readonly number: number; isListed: boolean; hasReply: boolean};

// So many bits still make a small integer, which takes no memory of its own.
const bitsPerWord = 30;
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
	/** The last turn's listing, which most turns share. */
	private latest: {session?: Session; listed?: ReadonlySet<string>; offers: Offer[]} = {offers: []};
	private first = '';
	private last = '';

	constructor(private readonly ownName: OwnName) {}

	addTurn(turn: Turn, file: string): void {
		const {input, origin, calls, context, saw} = turn;
		const slash = slashSkillOf(turn, this.ownName);
		// A session in which the user only typed /model or /exit is none.
		if (input.kind !== 'prompt' && slash === undefined && !saw.has('reply')) return;
		const number = this.sessions.size;
		const session = memo(this.sessions, origin.session ?? file, () => ({number, isListed: false, hasReply: false}));
		session.hasReply ||= saw.has('reply');
		if (origin.at !== '' && (this.first === '' || origin.at < this.first)) this.first = origin.at;
		if (origin.at > this.last) this.last = origin.at;
		const {listed} = context;
		const named = (name: string): string => this.ownName(name, listed) ?? name;
		session.isListed ||= listed !== undefined || (saw.has('reply') && recordsListing(origin));
		if (listed) this.addListing(session, listed, named);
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
		const sessions = [...this.sessions.values()];
		const silent = sessions.filter(({isListed, hasReply}) => hasReply && !isListed).length;
		const isKnown = silent === 0 && sessions.some(({isListed}) => isListed);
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
		const [from, to] = [this.first || null, this.last || null];
		return {sessions: sessions.length, sessionsWithoutListing: silent, from, to, skills};
	}

	private addListing(session: Session, listed: ReadonlySet<string>, named: (name: string) => string): void {
		const isSame = this.latest.listed === listed;
		if (isSame && this.latest.session === session) return;
		const offerOf = (name: string): Offer => memo(this.offers, named(name), () => ({bits: [], count: 0}));
		this.latest = {session, listed, offers: isSame ? this.latest.offers : [...listed].map(offerOf)};
		const [word, bit] = [Math.floor(session.number / bitsPerWord), 1 << (session.number % bitsPerWord)];
		for (const offer of this.latest.offers) {
			const bits = offer.bits[word] ?? 0;
			if ((bits & bit) === 0) offer.count++;
			offer.bits[word] = bits | bit;
		}
	}

	private addUse(id: string, name: string, how: Exclude<keyof Uses, 'lastUsed'>, {at}: Origin): void {
		const key = idKey(id);
		if (id !== '' && this.counted.has(key)) return;
		this.counted.add(key);
		const uses = memo(this.uses, name, () => ({...noUses}));
		uses[how]++;
		if (how !== 'rejected' && at > (uses.lastUsed ?? '')) uses.lastUsed = at;
	}
}

// One call by hand is no habit.
export function isSlashOnly({bySlash, byModel, bySubagent}: SkillUsage): boolean {
	return bySlash > 1 && byModel + bySubagent === 0;
}
