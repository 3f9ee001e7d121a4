// The contract of a plan, in `--dry-run --json` and in the `plan` event. Fields may be added, and never renamed or removed.
import type {Forecast} from '../../engine/forecast.ts';
import type {schemaVersion} from './schemas.ts';

/** `shots` are those that are known now, and would be sent first. The other figures include the later steps. */
export type PlanFigures = Forecast & {
	/** The estimated tokens of the histories that the first shots send, in all. */
	historyTokens: number;
	expectedShots: number;
	/** False when the dollars leave out shots of an agent that reports only tokens. */
	costKnown: boolean;
	capUsd: number;
	/** `stops` if the expected figures pass a cap, and `may-stop` if only the upper bounds do. */
	cap: 'fits' | 'may-stop' | 'stops';
	later: (Omit<Forecast, 'seconds' | 'basis'> & {name: string})[];
};

export type PlanReport = PlanFigures & {
	schemaVersion: typeof schemaVersion;
	dryRun: true;
	/** What the dry run itself has spent. */
	costUsd: number;
	text: string;
	/** What the figures leave out. */
	notes: string[];
};
