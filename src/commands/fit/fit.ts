import * as z from 'zod';
import {hashOf} from '../../core/hash.ts';
import {sum} from '../../core/lists.ts';
import {UserError} from '../../core/problem.ts';
import {writtenText} from '../../core/snapshot.ts';
import {count} from '../../core/text.ts';
import {budgetOf, longestEntry, excessOf} from '../../diagnose/listing-budget.ts';
import {Unfinished} from '../../engine/consult.ts';
import {withWholeListing} from '../../engine/plugin-arms.ts';
import {isListed} from '../../project/skills/skill-file.ts';
import {type ProjectContext, currentArm, probe} from '../authoring/context.ts';
import {labelsOf, recall, keepResult} from '../authoring/workflow.ts';
import {Fitter, margin} from './fitter.ts';

const caseSchema = z.object({id: z.string(), skill: z.string().nullable(), takenBy: z.string().optional()});

export const fittingSchema = z.object({
	/** Whether every description is then sent, within `--max-chars`. */
	fits: z.boolean(),
	/** The characters that had to go, and those that do. */
	excess: z.number(),
	saved: z.number(),
	/** The skills whose descriptions are not sent now, and those that would still not be. */
	unsent: z.array(z.string()),
	stillUnsent: z.array(z.string()),
	/** `checked` counts the cases of the skill that were run with it. */
	skills: z.array(z.object({name: z.string(), before: z.string(), description: z.string(), checked: z.number()})),
	/** A win rests on one shot in each arm. A loss is retested. */
	won: z.array(caseSchema),
	lost: z.array(caseSchema),
	/** Also lost with the uncut descriptions once all are sent, so by no cut. */
	displaced: z.array(caseSchema),
	cases: z.object({checked: z.number(), unseen: z.number(), drafted: z.number()}),
});

export type Fitting = z.infer<typeof fittingSchema>;

export function fitOutline({writer}: ProjectContext): string {
	const how = writer === 'none' ? 'Remove clauses' : `Remove repeated clauses, and have ${writer} shorten the rest,`;
	return `${how} until the listing fits. Then test all cuts together.`;
}

/** Shortens descriptions in memory until all are sent. `maxChars` limits their length together. */
export async function fitListing(
	given: ProjectContext,
	maxChars: number | undefined,
	onStart?: () => void,
): Promise<Fitting> {
	const context: ProjectContext = {...given, choice: {...given.choice, plugins: 'all'}};
	const {measurer, project, choice, cases, writer} = context;
	const current = await currentArm(context);
	const observed = measurer.results.observe(current);
	const budget = budgetOf(project, observed);
	if (!budget) throw new Unfinished(`The listing could not be read: ${observed.probeFailure}`);
	const {unsent, limit = 0} = budget;
	const listed = project.snapshot.skills.filter((skill) => isListed(skill, observed.probe?.listing));
	const length = sum(listed.map((skill) => Math.min(longestEntry, writtenText(skill).length)));
	const overMax = length - (maxChars ?? length);
	const excess = Math.max(overMax, excessOf(budget));
	const none = {saved: 0, unsent: [], stillUnsent: [], skills: [], won: [], lost: [], displaced: []};
	if (excess <= 0) return {...none, fits: true, excess: 0, cases: {checked: 0, unseen: 0, drafted: 0}};
	if (project.snapshot.plugins.length > 1 && !project.options.plugin?.length && excess > length / 2)
		throw new UserError(
			`${count(project.snapshot.plugins.length, 'plugin')} together cannot fit one listing, and nobody installs them all. Add --plugin <name>.`,
		);
	const key =
		observed.fingerprint &&
		hashOf(
			'fit',
			observed.fingerprint,
			project.snapshot.id,
			labelsOf(cases),
			writer,
			maxChars,
			measurer.settings.skill,
		);
	const stored = recall(measurer, key, fittingSchema);
	if (stored) return stored;
	onStart?.();
	const roomy = withWholeListing(project.snapshot);
	const whole =
		unsent.length > 0 ? measurer.arm({...choice, poolKey: 'trial 2', snapshot: roomy, variant: 'uncut'}) : current;
	await probe(measurer, [whole]);
	const found = await new Fitter(
		context,
		current,
		whole,
		Math.max(overMax, unsent.length > 0 ? excessOf(budget) + Math.ceil(margin * limit) : 0),
	).run(unsent);
	const fitting = {...found, excess, fits: found.stillUnsent.length === 0 && found.saved >= overMax};
	keepResult(measurer, key, fitting);
	return fitting;
}
