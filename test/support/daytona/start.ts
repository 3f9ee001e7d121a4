import {onTestFinished} from 'vitest';
import {listenDaytona, type DaytonaOptions, type StandIn} from './stand-in.ts';

/** A stand-in that is closed, with all that runs in it, when the test ends. */
export async function startDaytona(options: DaytonaOptions): Promise<StandIn> {
	const standIn = await listenDaytona(options);
	onTestFinished(standIn.close);
	return standIn;
}
