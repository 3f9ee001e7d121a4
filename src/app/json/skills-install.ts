// The contract of `--json` for `skills install`. Fields may be added, and never renamed or removed.
import * as z from 'zod';
import {skillActions, type SkillsChange} from '../../project/edit/install-skills.ts';
import {schemaVersion} from './schemas.ts';

export const skillsInstallSchema = z.object({
	schemaVersion: z.literal(schemaVersion),
	changed: z.boolean(),
	skills: z.array(z.object({name: z.string(), file: z.string(), action: z.enum(skillActions)})),
});

export function skillsInstallJson({copies}: SkillsChange, changed: boolean): z.infer<typeof skillsInstallSchema> {
	const skills = copies.map(({name, destination, action}) => ({name, file: destination.path, action}));
	return {schemaVersion, changed, skills};
}
