import {entriesIn, type Entry, type Tree} from './tree.ts';

/** Every spelling of every key, for all formats. Case, spaces, dashes and underscores do not count. */
const spellings = {
	// In a case.
	prompt: [
		'prompt',
		'query',
		'question',
		'task',
		'text',
		'user_prompt',
		'input',
		'request',
		'utterance',
		'user_query',
		'user_input',
		'user_message',
		'user_request',
	],
	id: ['id', 'case_id', 'eval_id', 'test_id', 'name', 'eval_name'],
	expect: ['expect', 'expected_skill', 'expected_skills', 'expects'],
	any: ['any', 'any_of'],
	forbid: ['forbid', 'forbidden', 'forbidden_skills'],
	shouldTrigger: ['should_trigger', 'should_trigger_prompts', 'should_activate', 'should_fire', 'trigger'],
	shouldNotTrigger: ['should_not_trigger', 'should_not_trigger_prompts', 'should_not_activate'],
	tags: ['tags', 'tag', 'category', 'family', 'set', 'split'],
	files: ['files', 'input_files'],
	history: ['history', 'history_file'],
	graders: ['graders'],
	expectations: ['expectations', 'assertions', 'expected_behavior', 'expected_behaviour'],
	reference: ['expected_output', 'ground_truth', 'expected_outcome'],
	model: ['model'],
	maxTurns: ['max_turns'],
	timeout: ['timeout_seconds'],
	tools: ['allowed_tools'],
	remark: ['description', 'note', 'notes', 'comment', 'reason', 'reasoning', 'confidence'],
	// In a case or around them.
	skill: ['skill', 'skill_name'],
	// Around the cases.
	cases: ['evals', 'cases', 'tests', 'test_cases', 'queries', 'prompts', 'eval_set'],
	nearMisses: ['near_neighbor', 'near_neighbors', 'near_neighbour', 'near_misses'],
	agent: ['agent'],
} as const;

export type Key = keyof typeof spellings;

export function squash(key: string): string {
	return key.toLowerCase().replaceAll(/[\s_?:-]/g, '');
}

const meanings = new Map(
	Object.entries(spellings).flatMap(([key, all]) =>
		all.map((spelling, rank) => [squash(spelling), {key: key as Key, rank}] as const),
	),
);

export function meaningOf(written: string): Key | undefined {
	return meanings.get(squash(written))?.key;
}

export function spellingsOf(...keys: readonly Key[]): string[] {
	return keys.flatMap((key) => spellings[key]);
}

export type Fields = {
	/** Every value under a meaning, the preferred spelling first. */
	readonly all: (key: Key) => readonly Tree[];
	readonly get: (key: Key) => Tree | undefined;
	readonly hasAny: (keys: readonly Key[]) => boolean;
	readonly unknown: readonly Entry[];
	/** Whether it is in skillwatch's own spelling, where a key that we do not know is a mistake. */
	readonly isOurs: boolean;
	/** A duplicate key, as when the dash before a case is missing. */
	readonly repeated?: Entry;
};

export function fieldsOf(tree: Tree): Fields {
	const entries = entriesIn(tree);
	// "chain" has other meanings too, so it counts only as a list, in a case that has no "expect".
	const isChain = ([key, {kind}]: Entry): boolean =>
		kind === 'list' &&
		/^(?:expected)?(?:skill)?chain$/.test(squash(key)) &&
		!entries.some(([other]) => meaningOf(other) === 'expect');
	const found = entries.map((entry) => {
		const written = isChain(entry) ? 'expects' : squash(entry[0]);
		return {entry, written, ...meanings.get(written)};
	});
	const known = found.filter(({key}) => key !== undefined).sort((a, b) => (a.rank ?? 0) - (b.rank ?? 0));
	const all = (wanted: Key): Tree[] => known.filter(({key}) => key === wanted).map(({entry}) => entry[1]);
	return {
		all,
		get: (key) => all(key)[0],
		hasAny: (keys) => keys.some((key) => all(key).length > 0),
		unknown: found.filter(({key}) => key === undefined).map(({entry}) => entry),
		isOurs:
			known.some(({written}) => ['expect', 'any', 'forbid'].includes(written)) &&
			!entries.some(([, value]) => value.kind === 'text' && value.isCell),
		repeated: known.find(
			({written, key}, index) => key !== 'remark' && known.findIndex((other) => other.written === written) < index,
		)?.entry,
	};
}

/** As people type it, and as spreadsheets in several languages save it. */
export function truthOf(text: string): boolean | undefined {
	if (/^(?:true|t|yes|y|1(?:[.,]0+)?|on|✓|✔|wahr|vrai|verdadero|vero|waar)$/i.test(text)) return true;
	return /^(?:false|f|no|n|0(?:[.,]0+)?|off|✗|falsch|faux|falso|onwaar)$/i.test(text) ? false : undefined;
}
