// Hand-made session files, with the key order that Claude Code writes.
import {randomUUID} from 'node:crypto';
import {join} from 'node:path';
import {readUsage, type Usage, type UsageOptions} from '../../src/commands/usage/usage.ts';
import {withEnvironment} from '../../src/platform/environment.ts';
import {openProject} from '../../src/session/open-project.ts';
import {writeFiles, type Scratch} from '../support/scratch.ts';

type Fields = Record<string, unknown>;

let clock = Date.UTC(2026, 2, 1, 12);

export class Recording {
	records: Fields[] = [];
	/** The record that the next one follows. Set it to an earlier value to rewind. */
	tip: string | null = null;
	readonly id = randomUUID();

	/** `shared` goes on every record from now on. */
	constructor(
		public cwd: string,
		public shared: Fields = {},
	) {}

	add(fields: Fields): this {
		const [uuid, timestamp] = [randomUUID(), new Date((clock += 1000)).toISOString()];
		const where = {entrypoint: 'cli', cwd: this.cwd, sessionId: this.id};
		this.records.push({parentUuid: this.tip, isSidechain: false, ...fields, uuid, timestamp, ...where, ...this.shared});
		this.tip = uuid;
		return this;
	}

	user(content: string | Fields[], fields: Fields = {}): this {
		return this.add({type: 'user', message: {role: 'user', content}, ...fields});
	}

	reply(block: Fields = {type: 'text', text: 'OK'}, model = 'sonnet'): this {
		const message = {model, id: 'msg_1', type: 'message', role: 'assistant', content: [block]};
		return this.add({message, type: 'assistant'});
	}

	attach(attachment: Fields): this {
		return this.add({attachment, type: 'attachment'});
	}

	listing(...names: string[]): this {
		return this.attach({type: 'skill_listing', names});
	}

	call(skill: string, result: Fields = {}): this {
		const id = `toolu_${randomUUID()}`;
		this.reply({type: 'tool_use', id, name: 'Skill', input: {skill}});
		return this.user([{type: 'tool_result', tool_use_id: id, content: 'Launching skill', ...result}]);
	}

	/** A prompt, the model's Skill calls, and its answer. */
	turn(prompt: string, ...skills: string[]): this {
		this.user(prompt);
		for (const skill of skills) this.call(skill);
		return this.reply();
	}

	slash(name: string, args = ''): this {
		this.user(
			`<command-message>${name}</command-message>\n<command-name>/${name}</command-name>\n<command-args>${args}</command-args>`,
		);
		return this.user(`Base directory for this skill: /skills/${name}`, {isMeta: true}).reply();
	}

	builtIn(name: string): this {
		this.user(`<command-name>/${name}</command-name>\n<command-message>${name}</command-message>`);
		return this.user('<local-command-stdout></local-command-stdout>');
	}

	compact(): this {
		this.tip = null;
		return this.add({type: 'system', subtype: 'compact_boundary'}).user('A summary', {isCompactSummary: true});
	}

	fork(): Recording {
		const copy = new Recording(this.cwd, this.shared);
		copy.records = this.records.map((record) => ({...record, sessionId: copy.id}));
		copy.tip = this.tip;
		return copy;
	}

	get text(): string {
		return this.records.map((record) => `${JSON.stringify(record)}\n`).join('');
	}
}

export function projectsIn({home}: Scratch): string {
	return join(home, '.claude', 'projects');
}

export function save(scratch: Scratch, ...recordings: Recording[]): void {
	writeFiles(projectsIn(scratch), Object.fromEntries(recordings.map(({id, text}) => [`folder/${id}.jsonl`, text])));
}

export function usageIn({home, project}: Scratch, options: Partial<UsageOptions> = {}, flags = {}): Promise<Usage> {
	return withEnvironment({env: {HOME: home}, cwd: project}, () =>
		readUsage(openProject(flags).project, {user: false, headless: true, ...options}),
	);
}

/** By model and by slash, for each skill that has either. */
export function usesOf({skills}: Usage): Record<string, number[]> {
	const used = skills.filter(({byModel, bySlash}) => byModel + bySlash > 0);
	return Object.fromEntries(used.map(({name, byModel, bySlash}) => [name, [byModel, bySlash]]));
}
