import type * as z from 'zod';
import type {Case} from '../../core/case.ts';
import {parseJson} from '../../core/text.ts';
import {planShots, type Job} from '../../measure/plan.ts';
import type {Rig} from '../../measure/rig.ts';
import {replyArm} from '../evaluation.ts';
import {joiner} from '../judge.ts';

/** One question to a model, whose reply must be JSON of a known shape. */
export type Inquiry<Reply> = {
	readonly role: string;
	readonly instruction: string;
	readonly schema: z.ZodType<Reply>;
	readonly text: string;
};

/** What a quiz runs on. `take` shows the plan and takes the shots. */
export type Means = {
	readonly rig: Rig;
	readonly judgeModel: string;
	readonly take: (jobs: readonly Job[]) => Promise<void>;
};

/** Something was not measured, so there is no score, and nothing is written. */
export class Unfinished extends Error {}

// Claude Code would put the file that an @-mention names into the request.
function defuse(text: string): string {
	return text.replaceAll(/(?<![\w\u2060])@/g, `${joiner}@`);
}

/** Asks inquiries of one role side by side. A reply of another shape is an error, and is not stored. */
export async function consult<Reply>(
	{rig, judgeModel, take}: Means,
	inquiries: readonly Inquiry<Reply>[],
): Promise<Reply[]> {
	const [first] = inquiries;
	if (!first) return [];
	const {role, instruction, schema} = first;
	const read = (reply: string): Reply | undefined =>
		schema.safeParse(parseJson(reply.slice(reply.indexOf('{'), reply.lastIndexOf('}') + 1).replaceAll(joiner, '')))
			.data;
	const arm = replyArm(rig, judgeModel, role, instruction, (reply) => read(reply) !== undefined);
	const cases = inquiries.map(({text}, index): Case => ({
		id: `${role} ${index}`,
		prompt: defuse(text),
		expect: [],
		any: [],
		forbid: [],
		tags: [],
		file: '',
	}));
	await arm.ready;
	await take(planShots([arm], cases, () => 1));
	return cases.map((item) => {
		const [judged] = arm.result(item).shots;
		const reply = judged?.reason === undefined ? read(judged?.shot.transcript?.lastMessage ?? '') : undefined;
		if (reply === undefined) throw new Unfinished(`The ${role} failed: ${judged?.reason ?? 'it was not run'}`);
		return reply;
	});
}
