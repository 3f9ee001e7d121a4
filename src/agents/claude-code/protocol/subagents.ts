import type {StreamRecord} from './records.ts';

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
		if (record.type === 'system' && record.subtype === 'task_notification') this.running.delete(record.task_id);
		// A command in the background is a task too.
		if (record.type === 'system' && record.subtype === 'task_started' && record.subagent_type !== '') {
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
