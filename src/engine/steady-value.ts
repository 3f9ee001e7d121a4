// How many observations in a row replace a value. It takes one more than the value has had, within these bounds.
const toReplace = {least: 2, most: 4};

/**
 * Tells a lasting change in something that all shots should share, such as the model's id, from a single odd shot. What
 * one prompt alone causes never replaces a value that other prompts have had.
 */
export class SteadyValue {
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
