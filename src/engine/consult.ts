import type * as z from 'zod';
import {offlineModel, type Arm, type ArmSpec} from '../core/arm.ts';
import {bareCase, defuseMentions} from '../core/case.ts';
import {UserError} from '../core/problem.ts';
import {emptySnapshot} from '../core/snapshot.ts';
import {joiner, parseJson} from '../core/text.ts';
import {isMeasured, type CaseResult, type ClassifiedShot} from '../stats/rates.ts';
import {originalOf} from '../store/originals.ts';
import type {Measurer, LaterWork} from './measurer.ts';
import {targetsOf} from './plan.ts';

/** One question to a model, whose reply must be JSON of a known shape. */
export type Inquiry<Reply> = {
	readonly role: string;
	readonly instruction: string;
	readonly schema: z.ZodType<Reply>;
	readonly text: string;
};

export type ModelCallContext = {
	readonly measurer: Measurer;
	readonly writer: string;
	/** Called with the role whose replies all came from the store. */
	readonly onStoredReply?: (role: string) => void;
};

/** Something was not measured, so there is no result, and nothing is written. */
export class Unfinished extends UserError {
	constructor(message: string) {
		super(message, {code: 'INCOMPLETE'});
	}
}

/** The model that drafts, rewrites and judges, unless another is named. */
export const defaultWriter = 'sonnet';

export function requireAnswerer(measurer: Measurer, model: string, where?: Pick<ArmSpec, 'endpoint' | 'agent'>): void {
	if (model === offlineModel)
		throw new UserError(
			'The offline model neither answers nor judges. Use a Claude model, or a local one with --endpoint.',
		);
	measurer.requireUsable(model, where);
}

/** Judges and writers are always Claude Code, whatever takes the shots. */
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
		agent: 'claude-code',
		task: {kind: 'reply', instruction, isReadable},
	});
}

/** An arm whose shots cost what this role's replies do, for a plan. */
export function roleArm(
	{measurer, writer}: ModelCallContext,
	role: string,
	instruction: string,
	schema: z.ZodType,
): Arm {
	return replyArm(measurer, writer, role, instruction, (reply) => readReply(schema, reply) !== undefined);
}

function readReply<Reply>(schema: z.ZodType<Reply>, reply: string): Reply | undefined {
	const json = reply.slice(reply.indexOf('{'), reply.lastIndexOf('}') + 1).replaceAll(joiner, '');
	// A schema may make use of a reply that is no JSON.
	return schema.safeParse(parseJson(json) ?? reply.replaceAll(joiner, '')).data;
}

/** The newest measured shot, which after `--fresh` is the one that the user has seen, or else the error. */
export function latestShot({shots}: CaseResult): ClassifiedShot | undefined {
	return shots.filter(isMeasured).toSorted((a, b) => b.shot.at - a.shot.at)[0] ?? shots[0];
}

/** The reply to each inquiry, or why there is none. A reply of another shape is an error, and is not stored. */
async function inquire<Reply>(
	context: ModelCallContext,
	inquiries: readonly Inquiry<Reply>[],
	later?: LaterWork,
): Promise<(Reply | Unfinished)[]> {
	const [first] = inquiries;
	if (!first) return [];
	const {role, instruction, schema} = first;
	const {measurer, onStoredReply} = context;
	const arm = roleArm(context, role, instruction, schema);
	const cases = inquiries.map(({text}, index) => bareCase(`${role} ${index}`, defuseMentions(text)));
	await measurer.measure(targetsOf([arm], cases, 1), later);
	const answers = cases.map((item) => latestShot(measurer.results.of(arm, item)));
	if (answers.every((answer) => answer?.cached)) onStoredReply?.(role);
	return answers.map((answer) => {
		// A writer may give an example in the shape of a credential, which must stay as it is.
		const text = answer && answer.reason === undefined ? originalOf(answer.shot)?.lastMessage : undefined;
		const reply = text === undefined ? undefined : readReply(schema, measurer.redact(text));
		return (
			reply ??
			new Unfinished(`The ${role} failed: ${answer ? (answer.reason ?? 'its reply cannot be read') : 'it was not run'}`)
		);
	});
}

/** Asks inquiries of one role side by side. */
export async function consult<Reply>(
	context: ModelCallContext,
	inquiries: readonly Inquiry<Reply>[],
	later?: LaterWork,
): Promise<Reply[]> {
	return (await inquire(context, inquiries, later)).map((reply) => {
		if (reply instanceof Unfinished) throw reply;
		return reply;
	});
}

/** As `consult`, for work that can go on without a reply. One that cannot be read is asked for a second time. */
export async function askWriter<Reply>(
	context: ModelCallContext,
	inquiries: readonly Inquiry<Reply>[],
): Promise<(Reply | Unfinished)[]> {
	const replies = await inquire(context, inquiries);
	const failed = inquiries.filter((_inquiry, index) => replies[index] instanceof Unfinished);
	const reminder = 'Reply with the JSON that was asked for, and nothing else.';
	const again = await inquire(
		context,
		failed.map((inquiry) => ({...inquiry, text: `${inquiry.text}\n\n${reminder}`})),
	);
	return replies.map((reply) => (reply instanceof Unfinished ? (again.shift() ?? reply) : reply));
}
