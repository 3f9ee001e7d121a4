import {messageOf} from '../../core/problem.ts';
import {emptySnapshot, workFolder} from '../../core/snapshot.ts';
import type {StagedFile, Staging} from '../../core/staging.ts';
import type {ReuseResult} from '../shared/reuse-proof.ts';
import {generatedFile} from '../shared/staged-files.ts';
import {recordOn, requestKeyOf} from './recorder.ts';
import type {ServerPool} from './server-pool.ts';
import {skillsFolder, stageSkills} from './stage.ts';

function stagingWith(description: string, around: readonly StagedFile[]): Staging {
	const text = `---\nname: proof\ndescription: ${description}\n---\n\nThe body.\n`;
	const file = generatedFile(`${workFolder}/${skillsFolder}/proof/SKILL.md`, text);
	return stageSkills(emptySnapshot, [...around, file]);
}

/**
 * Whether a process that has loaded a skill, and then had its skills changed, sends what a new one does. `pool` goes to
 * the loopback model.
 */
export async function proveReuse(
	pool: ServerPool,
	around: readonly StagedFile[],
	timeoutMs: number,
): Promise<ReuseResult> {
	const [before, after] = [stagingWith('Before the edit', around), stagingWith('After the edit', around)];
	const keyOf = async (staging: Staging, alone: boolean): Promise<string> => {
		const lease = await pool.acquire(staging, new AbortController().signal, alone);
		try {
			const request = await recordOn(lease, AbortSignal.timeout(timeoutMs), ({listing}) => ({
				skills: listing.filter(({name}) => name === 'proof'),
				text: 'OK',
			}));
			return requestKeyOf(request, lease.root);
		} finally {
			lease.release(false);
		}
	};
	try {
		const first = await keyOf(before, false);
		if ((await keyOf(before, false)) !== first)
			return {holds: false, isFinal: true, reason: 'its second request differs from its first'};
		const holds = (await keyOf(after, false)) === (await keyOf(after, true));
		return {
			holds,
			isFinal: true,
			reason: holds ? undefined : "after an edit, its request differs from a new process's",
		};
	} catch (error) {
		return {holds: false, isFinal: false, reason: `the test of reuse failed: ${messageOf(error)}`};
	} finally {
		pool.shrink(0);
	}
}
