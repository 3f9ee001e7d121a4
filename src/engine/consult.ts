import type * as z from 'zod';
import {offlineModel, type Arm, type ArmSpec} from '../core/arm.ts';
import {bareCase, defuseMentions} from '../core/case.ts';
import {UserError} from '../core/problem.ts';
import {emptySnapshot} from '../core/snapshot.ts';
import {joiner, parseJson} from '../core/text.ts';
import type {Measurer} from './measurer.ts';
import {targetsOf} from './plan.ts';

/** One question to a model, whose reply must be JSON of a known shape. */
export type Inquiry<Reply> = {
	readonly role: string;
	readonly instruction: string;
	readonly schema: z.ZodType<Reply>;
	readonly text: string;
};

export type ModelCallContext = {readonly measurer: Measurer; readonly writer: string};

/** Something was not measured, so there is no result, and nothing is written. */
export class Unfinished extends UserError {
	constructor(message: string) {
		super(message, {code: 'INCOMPLETE'});
	}
}

/** The model that drafts, rewrites and judges, unless another is named. */
export const defaultWriter = 'sonnet';

export function requireAnswerer(measurer: Measurer, model: string, where?: Pick<ArmSpec, 'endpoint'>): void {
	if (model === offlineModel)
		throw new UserError(
			'The offline model neither answers nor judges. Use a Claude model, or a local one with --endpoint.',
		);
	measurer.requireUsable(model, where);
}

/** Judges and writers never go to the endpoint, even where a local model takes the shots. */
export function requireWriter(measurer: Measurer, model: string): void {
	requireAnswerer(measurer, model, {endpoint: undefined});
}

/** A model with no tools and no skills, under an instruction of ours. */
export function replyArm(
	measurer: Measurer,
	model: string,
	role: string,
	instruction: string,
	isReadable: (reply: string) => boolean,
): Arm {
	requireWriter(measurer, model);
	return measurer.arm({
		poolKey: role,
		snapshot: emptySnapshot,
		variant: role,
		hook: 'none',
		model,
		turns: 1,
		endpoint: undefined,
		task: {kind: 'reply', instruction, isReadable},
	});
}

/** Asks inquiries of one role side by side. A reply of another shape is an error, and is not stored. */
export async function consult<Reply>(
	{measurer, writer}: ModelCallContext,
	inquiries: readonly Inquiry<Reply>[],
): Promise<Reply[]> {
	const [first] = inquiries;
	if (!first) return [];
	const {role, instruction, schema} = first;
	const read = (reply: string): Reply | undefined =>
		schema.safeParse(parseJson(reply.slice(reply.indexOf('{'), reply.lastIndexOf('}') + 1).replaceAll(joiner, '')))
			.data;
	const arm = replyArm(measurer, writer, role, instruction, (reply) => read(reply) !== undefined);
	const cases = inquiries.map(({text}, index) => bareCase(`${role} ${index}`, defuseMentions(text)));
	await measurer.measure(targetsOf([arm], cases, 1));
	return cases.map((item) => {
		const [answer] = measurer.results.of(arm, item).shots;
		const reply = answer?.reason === undefined ? read(answer?.shot.transcript?.lastMessage ?? '') : undefined;
		if (reply === undefined) throw new Unfinished(`The ${role} failed: ${answer?.reason ?? 'it was not run'}`);
		return reply;
	});
}
