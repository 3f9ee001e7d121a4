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

/** `listings` have the project's names. It is empty for a session that had no skill on offer, and unset if that is unknown. */
type Session = {listings?: Set<readonly string[]>; hasReply: boolean};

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
	// Sessions share their listings, since a copy for each would take a hundred times the memory.
	private readonly listings = new Map<string, readonly string[]>();
	private readonly seenListings = new WeakMap<ReadonlySet<string>, readonly string[]>();
	private first = '';
	private last = '';

	constructor(private readonly ownName: OwnName) {}

	addTurn(turn: Turn, file: string): void {
		const {input, origin, calls, context, saw} = turn;
		const slash = slashSkillOf(turn, this.ownName);
		// A session in which the user only typed /model or /exit is none.
		if (input.kind !== 'prompt' && slash === undefined && !saw.has('reply')) return;
		const session = memo(this.sessions, origin.session ?? file, () => ({hasReply: false}));
		session.hasReply ||= saw.has('reply');
		if (origin.at !== '' && (this.first === '' || origin.at < this.first)) this.first = origin.at;
		if (origin.at > this.last) this.last = origin.at;
		const {listed} = context;
		const named = (name: string): string => this.ownName(name, listed) ?? name;
		if (listed || (saw.has('reply') && recordsListing(origin))) session.listings ??= new Set();
		if (listed) {
			const share = (): readonly string[] => memo(this.listings, [...listed].join('\n'), () => [...listed].map(named));
			session.listings?.add(memo(this.seenListings, listed, share));
		}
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
		const silent = sessions.filter(({listings, hasReply}) => hasReply && !listings).length;
		const isKnown = silent === 0 && sessions.some(({listings}) => listings);
		const offers = new Map<string, number>();
		for (const {listings = []} of sessions)
			for (const name of new Set([...listings].flat())) offers.set(name, (offers.get(name) ?? 0) + 1);
		const used = [...this.uses].flatMap(([name, uses]) => (totalUses(uses) > 0 ? [name] : []));
		const skills = [...new Set([...own, ...used])].map((name): SkillUsage => {
			const uses = this.uses.get(name) ?? noUses;
			const offeredIn = offers.get(name) ?? (isKnown ? 0 : null);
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
