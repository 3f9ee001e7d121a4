import {mkdirSync} from 'node:fs';
import {join} from 'node:path';
import {packagedClaude} from '../claude.ts';
import type {EnvironmentOptions} from '../environment.ts';
import {makeScratch, type Files, type Scratch} from '../scratch.ts';
import type {StandIn} from './stand-in.ts';
import {startDaytona} from './start.ts';

export const inDaytona = ['--sandbox', 'daytona'];

/** A scratch project, a stand-in, and the environment that leads the SDK to it and nowhere else. */
export async function daytonaProject(
	files: Files,
): Promise<{scratch: Scratch; daytona: StandIn; options: EnvironmentOptions}> {
	const scratch = makeScratch(files);
	const folder = join(scratch.top, 'boxes');
	mkdirSync(folder);
	const daytona = await startDaytona({folder, claude: packagedClaude});
	return {scratch, daytona, options: {env: daytona.env}};
}
