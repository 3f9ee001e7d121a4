// What a running Codex says that it has loaded.
import * as z from 'zod';
import type {JsonRpc} from '../driver/json-rpc.ts';

const skillsSchema = z.object({
	skills: z.array(
		z.object({name: z.string(), description: z.string(), path: z.string(), scope: z.string(), enabled: z.boolean()}),
	),
	errors: z.array(z.object({path: z.string(), message: z.string()})),
});
const hooksSchema = z.object({
	hooks: z.array(
		z.object({
			key: z.string(),
			eventName: z.string(),
			source: z.string(),
			currentHash: z.string(),
			enabled: z.boolean(),
			isManaged: z.boolean(),
		}),
	),
});

export type LoadedSkills = z.infer<typeof skillsSchema>;
export type Hook = z.infer<typeof hooksSchema>['hooks'][number];

/** It also makes Codex read the files again. Without that, new threads keep the old descriptions. */
export async function listSkills(rpc: JsonRpc, cwd: string): Promise<LoadedSkills> {
	const result = await rpc.request('skills/list', {cwds: [cwd], forceReload: true});
	return z.object({data: z.tuple([skillsSchema])}).parse(result).data[0];
}

export async function listHooks(rpc: JsonRpc, cwd: string): Promise<Hook[]> {
	const result = await rpc.request('hooks/list', {cwds: [cwd]});
	return z.object({data: z.tuple([hooksSchema])}).parse(result).data[0].hooks;
}

export async function isFeatureOn(rpc: JsonRpc, feature: string): Promise<boolean> {
	const result = await rpc.request('experimentalFeature/list', {limit: 1000});
	const {data} = z.object({data: z.array(z.object({name: z.string(), enabled: z.boolean()}))}).parse(result);
	return data.some(({name, enabled}) => name === feature && enabled);
}
