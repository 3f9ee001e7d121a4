import type {WatchLoop} from '../watch/loop.ts';
import {followHealth} from '../watch/problems.ts';
import {closePreview} from '../watch/review/decide.ts';
import {viewOf, withQueue, type CaseRow, type WatchView} from '../watch/selectors.ts';
import type {Edit} from '../watch/state.ts';
import {frameOf, type Frame} from './frame.ts';
import {focusedCase, focusedSkill, initialFocus, type Focus, type PageName} from './input/focus.ts';
import type {Input} from './input/text-input.ts';
import type {Size} from './panes/pane.ts';

// How long a change waits to be drawn: a result, and a reply's text or a clock.
const resultMs = 100;
const streamMs = 250;
// A key is drawn without new results, and they wait this long at most.
const longestWaitMs = 1000;

function onlyOne(names: readonly string[]): string | undefined {
	return names.length === 1 ? names[0] : undefined;
}

/** Holds the focus, and gives React one frame at a time. It is outside React, since several keys may arrive between two frames. */
export class ScreenStore {
	/** The prompts that were tried, oldest first. */
	readonly prompts: string[] = [];
	private current: Focus;
	private shown: WatchView;
	private followed: Edit | undefined;
	private refreshedAt = Date.now();
	private drawn: {readonly size: Size; readonly frame: Frame} | undefined;
	private timer: {readonly at: number; readonly handle: NodeJS.Timeout} | undefined;
	private readonly listeners = new Set<() => void>();

	constructor(private readonly loop: WatchLoop) {
		this.shown = viewOf(loop);
		const {editedSkills, edit, review} = this.shown;
		const latest = loop.session.store.variant(this.shown.shown.snapshot.id)?.note.split(/[, ]/)[0];
		const skill = onlyOne(editedSkills) ?? editedSkills.find((name) => name === latest);
		this.current = {...initialFocus, skill, page: review ? 'review' : 'main'};
		this.followed = edit;
	}

	get focus(): Focus {
		return this.current;
	}

	/** The results on screen. Keys act on these, and not on newer ones that the user has not seen. */
	get view(): WatchView {
		return this.shown;
	}

	get caseRow(): CaseRow | undefined {
		return focusedCase(this.shown, this.current);
	}

	get skill(): string | undefined {
		return focusedSkill(this.shown, this.current);
	}

	set(change: Partial<Focus>): void {
		this.current = {...this.current, ...change};
	}

	/** Moves to a skill, or to the row for all, and to the top of its cases. */
	goToSkill(skill: string | undefined): void {
		this.set({
			skill,
			caseId: this.current.page === 'triage' ? this.current.caseId : undefined,
			tops: {...this.current.tops, cases: 0},
		});
	}

	/** Leaving the answers ends their regrading. Only the key that grades them starts it. */
	open(page: PageName): void {
		this.set({page, scroll: 0, row: 0, isExpanded: false, problemSearch: '', beforeHelp: this.current.page});
		// A case is saved only while its preview is on screen.
		if (page !== 'review') closePreview(this.loop);
		if (page !== 'answers' && this.loop.state.regradesOnSave) this.loop.set({regradesOnSave: false});
	}

	ask(input: Omit<Input, 'typing' | 'place'>, text = ''): void {
		this.set({input: {...input, typing: {before: text, after: ''}, place: 0}});
	}

	/** Takes the loop's latest results, and moves to the skill of a new save. */
	refresh(): void {
		this.shown = viewOf(this.loop);
		this.refreshedAt = Date.now();
		const {edit, skills} = this.shown;
		if (!edit || edit === this.followed) return;
		this.followed = edit;
		this.set({skillSearch: '', pane: this.current.pane === 'stream' ? 'skills' : this.current.pane});
		this.goToSkill(onlyOne(edit.skills.filter((name) => skills.some((skill) => skill.name === name))));
	}

	/** The same frame comes back until `publish` is called or the size changes. */
	frame(size: Size): Frame {
		if (this.drawn?.size.width === size.width && this.drawn.size.height === size.height) return this.drawn.frame;
		const frame = frameOf(this.loop, this.shown, this.current, size);
		const tops = frame.panes.map(({name, places}) => [name, places?.find((place) => place !== undefined)] as const);
		this.set({tops: {...this.current.tops, ...Object.fromEntries(tops)}});
		this.drawn = {size, frame};
		return frame;
	}

	/** Draws now. What was waiting to be drawn waits again, so that it does not hold up the next key. */
	publish(): void {
		this.shown = withQueue(this.loop, this.shown);
		this.drawn = undefined;
		const {timer} = this;
		if (timer && Date.now() - this.refreshedAt < longestWaitMs) {
			clearTimeout(timer.handle);
			this.timer = undefined;
			this.schedule(true);
		}
		for (const listener of this.listeners) listener();
	}

	private readonly schedule = (isStream = false): void => {
		const delay = isStream ? streamMs : resultMs;
		if (this.timer && this.timer.at <= Date.now() + delay) return;
		clearTimeout(this.timer?.handle);
		const draw = (): void => {
			this.timer = undefined;
			this.refresh();
			this.publish();
			if (this.shown.queue.active.length > 0) this.schedule(true);
		};
		this.timer = {at: Date.now() + delay, handle: setTimeout(draw, delay)};
	};

	readonly subscribe = (listener: () => void): (() => void) => {
		const stopChecking = followHealth(this.loop);
		this.listeners.add(listener);
		this.loop.on('change', this.schedule);
		this.schedule();
		return () => {
			stopChecking();
			this.listeners.delete(listener);
			this.loop.off('change', this.schedule);
			clearTimeout(this.timer?.handle);
			this.timer = undefined;
		};
	};
}
