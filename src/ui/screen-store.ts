import type {WatchLoop} from '../watch/loop.ts';
import {viewOf, type CaseRow, type SkillRow} from '../watch/selectors.ts';
import type {Size} from './components/pane.tsx';
import {frameOf, type Frame} from './frame.ts';
import {focusedCase, focusedSkill, initialFocus, reduceFocus} from './input/focus.ts';
import type {Focus, FocusAction, Input, PageName} from './input/focus.ts';

const frameMs = 100;

/** Holds the focus, and gives React one frame at a time. It is outside React, since several keys may arrive between two frames. */
export class ScreenStore {
	private current: Focus;
	private drawn: {readonly size: Size; readonly frame: Frame} | undefined;
	private readonly listeners = new Set<() => void>();

	constructor(private readonly loop: WatchLoop) {
		this.current = initialFocus(loop.state.cases.length > 0);
	}

	get focus(): Focus {
		return this.current;
	}

	get caseRow(): CaseRow | undefined {
		return focusedCase(viewOf(this.loop), this.current);
	}

	get skillRow(): SkillRow | undefined {
		return focusedSkill(viewOf(this.loop), this.current);
	}

	dispatch(action: FocusAction): void {
		this.current = reduceFocus(this.current, action);
	}

	/** Leaving the answers ends their regrading. Only the key that grades them starts it. */
	open(page: PageName): void {
		this.dispatch({type: 'pageOpened', page});
		if (page !== 'answers' && this.loop.state.regradesOnSave) this.loop.dispatch({type: 'regradingSet', on: false});
	}

	askText(label: string, text: string, submit: Input['submit'], preview?: Input['preview']): void {
		this.dispatch({type: 'inputSet', input: {label, typing: {before: text, after: ''}, submit, preview}});
	}

	/** The same frame comes back until `publish` is called or the size changes. */
	frame(size: Size): Frame {
		if (this.drawn?.size.width !== size.width || this.drawn.size.height !== size.height)
			this.drawn = {size, frame: frameOf(this.loop, this.current, size)};
		return this.drawn.frame;
	}

	publish(): void {
		this.drawn = undefined;
		for (const listener of this.listeners) listener();
	}

	/** Changes are published ten times a second at most, and that often while shots run, for their clocks. */
	readonly subscribe = (listener: () => void): (() => void) => {
		let timer: NodeJS.Timeout | undefined;
		const schedule = (): void => {
			timer ??= setTimeout(() => {
				timer = undefined;
				this.publish();
				if (viewOf(this.loop).queue.active.length > 0) schedule();
			}, frameMs);
		};
		this.listeners.add(listener);
		this.loop.on('change', schedule);
		schedule();
		return () => {
			this.listeners.delete(listener);
			this.loop.off('change', schedule);
			clearTimeout(timer);
		};
	};
}
