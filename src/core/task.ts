/** A shot that runs to its final answer, rather than to its first Skill call. */
export type Task =
	| {
			readonly kind: 'answer';
			/** The tools that work besides Skill, as Claude Code's permission rules, such as "Read" or "Bash(git *)". */
			readonly tools: readonly string[];
			readonly timeoutMs: number;
			readonly appendSystemPrompt?: string;
			readonly env: Readonly<Record<string, string>>;
			/** A staged script, relative to the stage's root, that prepares the working folder. */
			readonly scaffold?: string;
	  }
	| {
			/** One reply with no tools and no skills, under an instruction of ours. */
			readonly kind: 'reply';
			readonly instruction: string;
			/** A reply that fails this is an error, and so is never stored. */
			readonly isReadable: (reply: string) => boolean;
	  };

export function toolName(rule: string): string {
	return rule.replace(/\(.*/s, '');
}

/** Tools that only look at the staged files. Any other needs the user's flag and a sandbox. */
export const readingTools = ['Read', 'Glob', 'Grep'];

export function onlyReads(rule: string): boolean {
	return readingTools.includes(toolName(rule));
}
