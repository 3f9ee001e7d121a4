// Session files with the records and key order of Claude Code 2.1.358, and a dozen tool calls to a prompt.
import {randomUUID} from 'node:crypto';
import {appendFileSync, mkdirSync} from 'node:fs';
import {join} from 'node:path';

const words = `state component load form route server effect layout page data error button table query cache user list
	test build slow broken update remote function rune prop derived action redirect header modal search filter`.split(
	/\s+/,
);
// ASCII, which the plain read decodes fastest.
const code = '\tconst result = await client.query("select * from orders where id = $1", [order.id]);\n'.repeat(1000);
const resultSizes = [60, 120, 200, 300, 500, 800, 1200, 2000, 3000, 6000, 12_000];

let seed = 1;
const below = (limit) => (seed = (seed * 48_271) % 2_147_483_647) % limit;
const sentence = (length) => Array.from({length}, () => words[below(words.length)]).join(' ');

function startSession(cwd, skills, written) {
	const sessionId = randomUUID();
	const shared = {userType: 'external', entrypoint: 'cli', cwd, sessionId, version: '2.1.358', gitBranch: 'main'};
	let [parentUuid, lines, turns] = [null, [], 0];
	const note = (type, fields) => lines.push(JSON.stringify({type, sessionId, ...fields}));
	const add = (fields, later) => {
		const [uuid, timestamp] = [randomUUID(), new Date(1_790_000_000_000 + written.records++ * 1000).toISOString()];
		lines.push(JSON.stringify({parentUuid, isSidechain: false, ...fields, uuid, timestamp, ...later, ...shared}));
		parentUuid = uuid;
	};
	const user = (content, later) => add({promptId: sessionId, type: 'user', message: {role: 'user', content}}, later);
	const reply = (block) => {
		const usage = {
			input_tokens: 3,
			cache_creation_input_tokens: 900,
			cache_read_input_tokens: 40_000,
			output_tokens: 90,
		};
		const message = {id: `msg_${written.records}`, type: 'message', role: 'assistant', model: 'sonnet', usage};
		add({message: {...message, stop_reason: 'tool_use', content: [block]}, type: 'assistant'});
	};
	const call = (name, input, content, toolUseResult) => {
		const id = `toolu_${randomUUID()}`;
		note('call-started', {toolUseId: id, name, input});
		reply({type: 'tool_use', id, name, input});
		user([{tool_use_id: id, type: 'tool_result', content}], {toolUseResult});
	};

	const turn = (calls) => {
		const prompt = sentence(3 + below(below(4) === 0 ? 120 : 20));
		user(prompt, {promptSource: 'typed', origin: {kind: 'human'}});
		if (turns++ === 0) {
			const content = skills.map((name) => `- ${name}: ${sentence(25)}`).join('\n');
			add({attachment: {type: 'skill_listing', content, isInitial: true, names: skills}, type: 'attachment'});
		}
		if (below(20) === 0) {
			const skill = skills[below(skills.length)];
			call('Skill', {skill}, `Launching skill: ${skill}`, {success: true, commandName: skill});
			user([{type: 'text', text: `Base directory for this skill: ${skill}\n${code.slice(0, 4000)}`}], {isMeta: true});
			written.skillCalls++;
		}
		for (let index = 0; index < calls; index++) {
			if (below(2) === 0) reply({type: 'text', text: sentence(30)});
			const output = code.slice(0, resultSizes[below(resultSizes.length)]);
			call('Bash', {command: sentence(8)}, output, {stdout: output, stderr: '', interrupted: false});
		}
		reply({type: 'text', text: sentence(100)});
		note('last-prompt', {lastPrompt: prompt, leafUuid: parentUuid});
		written.prompts++;
		return `${lines.splice(0).join('\n')}\n`;
	};
	return {sessionId, turn};
}

/** Writes `bytes` of sessions of the project `cwd`, in files of about `fileBytes`, and returns what they hold. */
export function writeSessions(claudeFolder, cwd, skills, {bytes, fileBytes, callsPerPrompt = 12}) {
	const folder = join(claudeFolder, 'projects', cwd.replaceAll(/[^A-Za-z0-9]/g, '-'));
	mkdirSync(folder, {recursive: true});
	const written = {bytes: 0, sessions: 0, records: 0, prompts: 0, skillCalls: 0};
	while (written.bytes < bytes) {
		const {sessionId, turn} = startSession(cwd, skills, written);
		for (const end = Math.min(bytes, written.bytes + fileBytes); written.bytes < end;) {
			const text = turn(below(2 * callsPerPrompt + 1));
			appendFileSync(join(folder, `${sessionId}.jsonl`), text);
			written.bytes += text.length;
		}
		written.sessions++;
	}
	return written;
}
