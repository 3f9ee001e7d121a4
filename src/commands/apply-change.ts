import type {Settings} from '../core/settings.ts';
import type {Destination} from '../project/edit/write-file.ts';
import {requireYes, tell, type Host} from '../session/host.ts';

/** An install or a removal that has not been made yet. `notes` are warnings to show with it. */
type PlannedChange = {
	readonly change: {readonly destinations: readonly Destination[]; readonly apply: () => void};
	readonly notes: readonly string[];
	readonly settings: Settings;
};

/** Makes the change after a yes, and returns whether there was anything to change. */
export async function applyChange({change, notes, settings}: PlannedChange, host: Host): Promise<boolean> {
	for (const note of notes) tell(host, note, 'warning');
	if (change.destinations.length === 0) return false;
	const outside = change.destinations.filter(({isOutside}) => isOutside).map(({real}) => real);
	const warning = outside.length > 0 ? `This changes ${outside.join(', ')}, outside the project. ` : '';
	await requireYes(host, settings.yes, `${warning}Make this change?`, 'Nothing was changed.');
	change.apply();
	return true;
}
