// Stored results are found by these keys, so a change to one loses them. Update a key only with its agent's version.
import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {claude} from './claude/subject.ts';
import {codex} from './codex/subject.ts';
import {gemini} from './gemini/subject.ts';
import {opencode} from './opencode/subject.ts';
import {openWorld, skillFile} from './subject.ts';

const files = {...skillFile('pdf', 'Can merge'), 'cases/all.yaml': [{prompt: 'Please merge', expect: 'pdf'}]};

// The rest of a fingerprint is the agent's own request, which describes the machine.
test.for([
	{subject: claude, key: '9eed6b50012620b88cd7e8dd'},
	{subject: codex, key: '3ff592b35f2695e8817aadcb'},
	{subject: gemini, key: '54f7f1e4f1704c1fcbe3f0b3'},
	{subject: opencode, key: '4ee91cbab646d36f6c4016f8'},
])('the provider and the staged files of $subject.name keep their key', async ({subject, key}) => {
	const world = await openWorld({...subject, configure: () => ({env: {}, home: {}})}, files, () => ({}));
	await world.run(['run', '--shots', '1', '--model', 'offline']);

	expect(readFileSync(join(world.scratch.project, '.skillwatch/variants.jsonl'), 'utf8')).toContain(`"key":"${key}"`);
});
