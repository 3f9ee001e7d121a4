import {type Usage, readUsage} from '../../app/usage.ts';
import {schemaVersion} from '../../app/json/schemas.ts';
import type {Outcome} from '../definition.ts';
import type {Flags} from '../../app/host.ts';
import {openProject} from '../../app/open-project.ts';
import {usageText} from '../../report/terminal/usage.ts';

function usageJson(usage: Usage): object {
	const {sessions, skills, sessionsWithoutListing, from, to, candidates, skipped, redact} = usage;
	return {
		schemaVersion,
		sessions,
		skills,
		sessionsWithoutListing,
		from,
		to,
		candidates: candidates.map(({next, ...candidate}) => ({
			...candidate,
			prompt: redact(candidate.prompt),
			...(next !== undefined && {next: redact(next)}),
		})),
		skipped,
	};
}

export async function usageAction(flags: Flags): Promise<Outcome> {
	const {project, settings} = openProject(flags);
	const usage = await readUsage(project, {user: settings.user, headless: flags.headless !== false});
	return {settings, toJson: () => usageJson(usage), toText: (width) => usageText(usage, width)};
}
