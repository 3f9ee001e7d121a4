/** Why a prompt is worth a look. None of these is a label. */
export type Reason = 'fired' | 'loaded-by-hand' | 'asked-in-words' | 'resembles';

/** A prompt from the user's own sessions that may make a case. Its texts are as recorded, and may hold credentials. */
export type Candidate = {
	/** The `uuid` of the prompt's record. */
	readonly id: string;
	readonly prompt: string;
	/** An ISO date, or empty where the record has none. */
	readonly at: string;
	/** The absolute path of the session file, and the folder in which the session ran. */
	readonly file: string;
	readonly cwd: string;
	readonly reason: Reason;
	/** The skill that the reason is about, under the project's name for it. */
	readonly skill: string;
	/** The skills that the model called in this turn. */
	readonly fired: readonly string[];
	/** How many prompts and commands the model had before this one. With none, it has no history. */
	readonly earlierPrompts: number;
	/** For `loaded-by-hand` and `asked-in-words`: what the user typed next. */
	readonly next?: string;
};
