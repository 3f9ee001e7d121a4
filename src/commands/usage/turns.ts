import QuickLRU from 'quick-lru';
import type {Skill} from '../../core/snapshot.ts';
import {forRecordedNames, looseIndex} from '../../project/cases/skill-names.ts';
import type {SkimmedLine} from '../../project/sessions/lines.ts';
import {eventsOf, idKey, originOf, type Input, type Origin, type SessionEvent} from './events.ts';

export type Call = {readonly id: string; readonly origin: Origin; name: string; isRejected: boolean};

/** What the model has in its conversation. Names are as recorded. */
type Context = {
	prompts: number;
	loaded: ReadonlySet<string>;
	/** Undefined until a listing is recorded, which old versions never do. */
	listed: ReadonlySet<string> | undefined;
};

/** One input of the user, and all that followed it. */
export type Turn = {
	readonly input: Input;
	readonly origin: Origin;
	readonly before: Readonly<Context>;
	readonly context: Context;
	readonly calls: Call[];
	readonly saw: Set<SessionEvent['kind']>;
};

export type TurnListener = {
	readonly onTurn: (turn: Turn) => void;
	readonly onSubagentCall: (call: Call) => void;
};

// A rewind to an earlier record than this is read as if the conversation went on.
const rememberedRecords = 10_000;
const noContext: Readonly<Context> = {prompts: 0, loaded: new Set(), listed: undefined};

function withNames(known: ReadonlySet<string>, names: readonly string[]): ReadonlySet<string> {
	return names.every((name) => known.has(name)) ? known : new Set([...known, ...names]);
}

/** Turns the lines of one file into turns, in the order in which they happened. */
export class TurnReader {
	private turn: Turn | undefined;
	/** Holds the calls that come before a file's first prompt, until their turn is known. */
	private early: Turn | undefined;
	private context: Context = {...noContext};
	private readonly contexts = new QuickLRU<number, Context>({maxSize: rememberedRecords});
	/** The calls that have no result yet, and whether a subagent made them. */
	private readonly open = new Map<string, {call: Call; isSidechain: boolean}>();

	constructor(private readonly listener: TurnListener) {}

	get wantsResults(): boolean {
		return this.open.size > 0;
	}

	add(line: SkimmedLine): void {
		// It may have been a prompt, whose calls would then be credited to the one before.
		if (line.kind === 'tooLong' && this.turn) this.begin({kind: 'automatic'}, this.turn.origin);
		if (!('parent' in line)) return;
		if (!line.isSidechain) this.follow(line.parent);
		if (line.kind === 'reply' && !line.isSidechain) this.turn?.saw.add('reply');
		if (line.kind === 'listing' && !line.isSidechain) this.addListing(line.names);
		if (line.kind !== 'record') return;
		for (const event of eventsOf(line.record)) {
			if (event.kind === 'call') this.addCall(event, originOf(line.record), line.isSidechain);
			else if (event.kind === 'result') this.addResult(event);
			else if (!line.isSidechain) this.apply(event, () => originOf(line.record));
			else if (event.kind === 'preload' && event.name !== '') {
				const origin = originOf(line.record);
				this.listener.onSubagentCall({id: origin.id, name: event.name, origin, isRejected: false});
			}
		}
	}

	end(): void {
		this.placeEarlyCalls();
		this.endTurn();
	}

	private endTurn(): void {
		for (const [id, {call, isSidechain}] of this.open) {
			if (isSidechain) this.listener.onSubagentCall(call);
			if (!this.early?.calls.includes(call)) this.open.delete(id);
		}
		const {turn} = this;
		if (!turn) return;
		const {input, context, saw} = turn;
		// A built-in command, such as /model, says nothing to the model.
		if (input.kind === 'command' && (input.isBare || saw.has('reply') || saw.has('skill-start'))) {
			context.prompts++;
			if (!input.isBare) context.loaded = withNames(context.loaded, [input.name]);
		}
		this.listener.onTurn(turn);
		this.turn = undefined;
	}

	// A record's first child comes right after it, so a later child of the same record is a rewind to that point.
	private follow(parent: string | null | undefined): void {
		if (parent === undefined) return;
		if (parent === null) {
			this.context = {...noContext};
			return;
		}
		const key = idKey(parent);
		const known = this.contexts.peek(key);
		if (known) this.context = known;
		else this.contexts.set(key, this.context);
	}

	// 2.1.193 can write a first reply before its prompt, and in a fork before all the copied turns too. Its time tells its turn.
	private placeEarlyCalls(): void {
		const {early, turn} = this;
		this.early = undefined;
		if (!early || !turn) {
			this.turn ??= early;
			return;
		}
		turn.calls.unshift(...early.calls);
		turn.saw.add('reply');
		turn.context.loaded = withNames(turn.context.loaded, [...early.context.loaded]);
	}

	private begin(input: Input, origin: Origin): void {
		if (this.early && (origin.at > this.early.origin.at || origin.at === '')) this.placeEarlyCalls();
		this.endTurn();
		this.turn = this.newTurn(input, origin);
	}

	private newTurn(input: Input, origin: Origin): Turn {
		const before = this.context;
		this.context = {...before, prompts: before.prompts + Number(input.kind === 'prompt')};
		return {input, origin, before, context: this.context, calls: [], saw: new Set()};
	}

	private apply(event: SessionEvent, origin: () => Origin): void {
		if (event.kind === 'prompt' || event.kind === 'command' || event.kind === 'automatic')
			return this.begin(event, origin());
		if (event.kind === 'summary') {
			// The listing is not always sent again, and the skills are still on offer.
			this.context = {...noContext, prompts: 1, listed: this.turn?.context.listed};
		} else if (event.kind === 'restored') this.context.loaded = withNames(this.context.loaded, event.names);
		else if (event.kind === 'listing') this.addListing(new Set(event.names));
		this.turn?.saw.add(event.kind);
	}

	// A later listing may have only the skills that are new.
	private addListing(names: ReadonlySet<string>): void {
		const {context} = this;
		context.listed = context.listed ? withNames(context.listed, [...names]) : names;
	}

	private addCall({id, name}: {id: string; name: string}, origin: Origin, isSidechain: boolean): void {
		if (this.open.has(id)) return;
		const call = {id, name, origin, isRejected: false};
		if (!isSidechain) {
			const turn = this.turn ?? (this.early ??= this.newTurn({kind: 'automatic'}, origin));
			turn.saw.add('reply');
			turn.calls.push(call);
		}
		this.open.set(id, {call, isSidechain});
	}

	private addResult({id, isError, name}: Extract<SessionEvent, {kind: 'result'}>): void {
		const {call, isSidechain} = this.open.get(id) ?? {};
		if (!call) return;
		this.open.delete(id);
		call.isRejected = isError;
		call.name = name ?? call.name;
		if (isSidechain) this.listener.onSubagentCall(call);
		else if (!isError) this.context.loaded = withNames(this.context.loaded, [call.name]);
	}
}

/** The project's name for a recorded one, if the skill is the project's. `listed` is what that session had on offer. */
export type OwnName = (recorded: string, listed?: ReadonlySet<string>) => string | undefined;

export function ownNames(skills: readonly Skill[]): OwnName {
	const lookUp = forRecordedNames(looseIndex(skills), skills);
	const known = new Map<string, readonly string[]>();
	return (recorded, listed) => {
		const names = known.get(recorded) ?? lookUp(recorded);
		if (names.length > 0) known.set(recorded, names);
		const [name] = names;
		if (name === undefined || names.length > 1) return undefined;
		// Where "pdf" and "office:pdf" are both listed, they are two skills.
		return name !== recorded && listed?.has(name) && listed.has(recorded) ? undefined : name;
	};
}

/** The skill that a turn's slash command ran, as recorded. Built-in commands, such as /clear, are recorded alike. */
export function slashSkillOf({input, saw, context: {listed}}: Turn, ownName: OwnName): string | undefined {
	if (input.kind !== 'command' || saw.has('unknown-command')) return undefined;
	const {name, isBare} = input;
	if (saw.has('skill-start') || listed?.has(name)) return name;
	// A forked skill's answer is recorded as the output of a command.
	if (isBare && saw.has('command-output') && !saw.has('reply')) return name;
	const own = ownName(name, listed);
	if (own === undefined) return undefined;
	// An unknown name goes to the model as a prompt, and a forked skill answers without it.
	if (isBare) return saw.has('reply') ? undefined : name;
	// The built-in /help is not the project's "tools:help".
	return own === name || saw.has('reply') ? name : undefined;
}
