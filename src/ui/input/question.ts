import type {Question} from '../../watch/state.ts';

/** A question's first line is asked in the footer. Any further lines are a list, which takes the place of the panes. */
export function splitQuestion({text}: Question): {asked: string; rows: string[]} {
	const [asked = '', ...rows] = text.split('\n');
	return {asked, rows};
}

export function hasList(question: Question | undefined): boolean {
	return question?.text.includes('\n') ?? false;
}

/** The scroll position in a question's list. Each new question starts at the top. */
export class QuestionScroll {
	private question: Question | undefined;
	private first = 0;
	private room = 1;
	private last = 0;

	/** Notes what the frame has room for, and returns the first row to draw. */
	fit(question: Question, room: number, rows: number): number {
		this.first = question === this.question ? this.first : 0;
		this.question = question;
		this.room = room;
		this.last = Math.max(0, rows - room);
		return Math.min(this.first, this.last);
	}

	press(key: string): void {
		const page = Math.max(1, this.room - 1);
		const moves: readonly (readonly [keys: string[], by: number])[] = [
			[['j', 'down'], 1],
			[['k', 'up'], -1],
			[['pageDown', ' '], page],
			[['pageUp'], -page],
			[['G', 'end'], this.last],
			[['g', 'home'], -this.last],
		];
		const by = moves.find(([keys]) => keys.includes(key))?.[1] ?? 0;
		this.first = Math.max(0, Math.min(Math.min(this.first, this.last) + by, this.last));
	}
}
