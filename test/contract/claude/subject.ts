import {dummyKey} from '../../support/environment.ts';
import {readBody, type Body} from '../../support/scripted-model.ts';
import {sendReply} from '../../support/scripted-reply.ts';
import type {Subject} from '../subject.ts';

export const claude: Subject = {
	name: 'claude',
	configure: (url) => ({env: {ANTHROPIC_API_KEY: dummyKey, ANTHROPIC_BASE_URL: url}, home: {}}),
	read(path, raw) {
		if (!/^\/v1\/messages(?:\?|$)/.test(path)) return undefined;
		const body = JSON.parse(raw) as Body;
		const {prompt, listing, turn} = readBody(body);
		const entries = [...listing.matchAll(/^- (\S+?)(?:: (.*))?$/gm)].map(([, name, description = '']) => [
			name,
			description,
		]);
		const stable = JSON.stringify({...body, metadata: undefined});
		return {prompt, turn, raw, stable, descriptions: Object.fromEntries(entries) as Record<string, string>};
	},
	send(response, {text, skills = [], explores, command, error, stalls, breaks}, {raw}) {
		const calls = [
			...skills,
			...(explores ? [{name: 'Read', input: {file_path: 'README.md'}}] : []),
			...(command ? [{name: 'Bash', input: {command}}] : []),
		];
		const faults = {
			error,
			retryAfter: error && 0,
			stall: stalls ? 'mid-reply' : undefined,
			cut: breaks ? 'mid-reply' : undefined,
		} as const;
		return sendReply(response, {text, calls, ...faults}, JSON.parse(raw) as Body);
	},
};
