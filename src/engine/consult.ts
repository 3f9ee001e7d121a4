import type * as z from 'zod';
import {bareCase, defuseMentions} from '../core/case.ts';
import {UserError} from '../core/problem.ts';
import {offlineModel} from '../core/runner.ts';
import {emptySnapshot} from '../core/snapshot.ts';
import {joiner, parseJson} from '../core/text.ts';
import type {Arm, ArmSpec} from './results.ts';
import {planShots, type Job} from './plan.ts';
import type {Session} from '../app/session.ts';

/** One question to a model, whose reply must be JSON of a known shape. */
export type Inquiry<Reply> = {
	readonly role: string;
	readonly instruction: string;
	readonly schema: z.ZodType<Reply>;
	readonly text: string;
};

/** What a job that consults a model runs on. `take` shows the plan and takes the shots. */
export type ModelCallContext = {
	readonly rig: Session;
	readonly writer: string;
	readonly take: (jobs: readonly Job[]) => Promise<void>;
};

/** Something was not measured, so there is no result, and nothing is written. */
export class Unfinished extends UserError {}

/** The model that drafts, rewrites and judges, unless another is named. */
export const defaultWriter = 'sonnet';

export function requireAnswerer(rig: Session, model: string, where: Pick<ArmSpec, 'endpoint'> = rig.settings): void {
	if (model === offlineModel)
		throw new UserError(
			'The offline model neither answers nor judges. Use a Claude model, or a local one with --endpoint.',
		);
	rig.requireAccount(model, where);
}

/** Judges and writers go through `claude`, even where a local model takes the shots. */
export function requireWriter(rig: Session, model: string): void {
	requireAnswerer(rig, model, {endpoint: undefined});
}

/** A Claude model with no tools and no skills, under an instruction of ours. */
export function replyArm(
	rig: Session,
	model: string,
	lane: string,
	instruction: string,
	isReadable: (reply: string) => boolean,
): Arm {
	requireWriter(rig, model);
	return rig.arm({
		lane,
		snapshot: emptySnapshot,
		variant: lane,
		hook: 'none',
		model,
		turns: 1,
		endpoint: undefined,
		task: {kind: 'reply', instruction, isReadable},
	});
}

/** Asks inquiries of one role side by side. A reply of another shape is an error, and is not stored. */
export async function consult<Reply>(
	{rig, writer, take}: ModelCallContext,
	inquiries: readonly Inquiry<Reply>[],
): Promise<Reply[]> {
	const [first] = inquiries;
	if (!first) return [];
	const {role, instruction, schema} = first;
	const read = (reply: string): Reply | undefined =>
		schema.safeParse(parseJson(reply.slice(reply.indexOf('{'), reply.lastIndexOf('}') + 1).replaceAll(joiner, '')))
			.data;
	const arm = replyArm(rig, writer, role, instruction, (reply) => read(reply) !== undefined);
	const cases = inquiries.map(({text}, index) => bareCase(`${role} ${index}`, defuseMentions(text)));
	await arm.ready;
	await take(planShots([arm], cases, () => 1));
	return cases.map((item) => {
		const [judged] = arm.result(item).shots;
		const reply = judged?.reason === undefined ? read(judged?.shot.transcript?.lastMessage ?? '') : undefined;
		if (reply === undefined) throw new Unfinished(`The ${role} failed: ${judged?.reason ?? 'it was not run'}`);
		return reply;
	});
}
