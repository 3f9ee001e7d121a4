import * as z from 'zod';
import {addThinking} from '../../../core/request.ts';
import {longestText, type Step} from '../../../core/shot.ts';
import {clip} from '../../../core/text.ts';
import {blocksOf, parentOf, type Block, type StreamRecord} from './records.ts';

const skillInput = z.object({skill: z.string()});
const thought = z.string().catch('');

/** Folds the stream into what the main model did, in order. Of a subagent, only the Skill calls are steps. */
export class StepReader {
	steps: readonly Step[] = [];
	thinking: string | undefined;
	/** The id that the API first answered with. A skill that loads may switch to another model. */
	model: string | undefined;
	/** The last id, where that is another. */
	laterModel: string | undefined;
	private readonly places = new Map<string, number>();
	private streaming = false;

	/** Without `subagents`, they are ignored. */
	constructor(private readonly subagents?: Subagents) {}

	/** Returns whether the steps changed. */
	take(record: StreamRecord, atMs: number): boolean {
		const before = this.steps;
		const parent = parentOf(record);
		if (parent && record.type !== 'user') {
			const subagent = this.subagents?.nameOf(parent);
			for (const block of blocksOf(record)) if (subagent && block.name === 'Skill') this.addCall(block, atMs, subagent);
		} else if (record.type === 'stream_event') {
			const {type, message, delta} = record.event;
			this.model ??= message?.model;
			if (type === 'message_start') this.dropUnfinished();
			if (delta?.text) this.addText(delta.text, atMs, false);
		} else if (record.type === 'assistant' && record.message.model !== '<synthetic>') {
			this.model ??= record.message.model;
			this.laterModel = record.message.model === this.model ? undefined : record.message.model;
			for (const block of record.message.content) {
				if (block.type === 'thinking' || block.type === 'redacted_thinking')
					this.thinking = addThinking(this.thinking, thought.parse(block.thinking), this.steps);
				if (block.type === 'text' && block.text) this.addText(block.text, atMs, true);
				if (block.type === 'tool_use') this.addCall(block, atMs);
			}
		} else if (record.type === 'user') {
			for (const block of record.message.content) this.settle(block);
		}
		return this.steps !== before;
	}

	// A reply that broke off is asked for again from its start.
	private dropUnfinished(): void {
		if (this.streaming) this.steps = this.steps.slice(0, -1);
		this.streaming = false;
	}

	private addText(text: string, atMs: number, whole: boolean): void {
		const last = this.steps.at(-1);
		this.steps =
			this.streaming && last?.kind === 'text'
				? this.steps.with(-1, {...last, text: clip(whole ? text : last.text + text, longestText)})
				: [...this.steps, {kind: 'text', atMs, text: clip(text, longestText)}];
		this.streaming = !whole;
	}

	private addCall({id = '', name = '', input}: Block, atMs: number, subagent?: string): void {
		if (id !== '' && this.places.has(id)) return;
		this.streaming = false;
		this.places.set(id, this.steps.length);
		const skill = (skillInput.safeParse(input).data?.skill ?? '').trim().replace(/^\//, '');
		const step: Step =
			name === 'Skill'
				? {kind: 'skill', atMs, name: skill, ...(subagent && {subagent})}
				: {kind: 'tool', atMs, name, input: clip(JSON.stringify(input ?? {}), 400)};
		this.steps = [...this.steps, step];
	}

	// Names are checked before permissions, so under the guard a real skill is merely denied.
	private settle({tool_use_id: id = '', content}: Block): void {
		const result = JSON.stringify(content ?? '');
		const place = this.places.get(id);
		const step = place === undefined ? undefined : this.steps[place];
		if (place === undefined || step?.kind !== 'skill' || !result.includes('<tool_use_error>')) return;
		const barred = /disable-model-invocation|disabled for model|skillOverrides/.test(result);
		this.steps = this.steps.with(place, {...step, rejected: barred ? 'barred' : 'unknown'});
	}
}

/** Follows the subagents of one shot. Their records name the call that started them, and they stream no events. */
export class Subagents {
	private readonly names = new Map<string, string>();
	private readonly running = new Set<string>();
	/** The ids of the replies of each, and under the empty name those of the main model. */
	private readonly replies = new Map<string, Set<string | undefined>>();

	constructor(private readonly turns: number) {}

	get anyRuns(): boolean {
		return this.running.size > 0;
	}

	get anyRan(): boolean {
		return this.names.size > 0;
	}

	nameOf(call: string): string {
		return this.names.get(call) || 'general-purpose';
	}

	/** Claude Code limits only the main model's turns, and counts them anew when a subagent wakes it. */
	hasTurnsLeft(call: string): boolean {
		return (this.replies.get(call)?.size ?? 0) < this.turns;
	}

	/** Returns whether the record begins a reply. */
	take(record: StreamRecord): boolean {
		if (record.type === 'task_notification') this.running.delete(record.task_id);
		// A command in the background is a task too.
		if (record.type === 'task_started' && record.subagent_type !== '') {
			this.running.add(record.task_id);
			this.names.set(record.tool_use_id, record.subagent_type);
		}
		if (record.type !== 'assistant') return false;
		const call = record.parent_tool_use_id ?? '';
		const known = this.replies.get(call) ?? new Set();
		const before = known.size;
		this.replies.set(call, known.add(record.message.id));
		return known.size > before;
	}
}
