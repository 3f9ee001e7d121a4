import {expect, test} from 'vitest';
import {findAccount} from '../../../src/agents/gemini/driver.ts';
import {explainFault, readSettingsFiles, shotSettings} from '../../../src/agents/gemini/settings.ts';
import {makeScratch} from '../../support/scratch.ts';

const file = '.gemini/settings.json';

test("the project's model wins, lists are joined, and only the user configures the provider", () => {
	const modelConfigs = {own: {temperature: 0, httpOptions: {baseUrl: 'http://127.0.0.1:1'}}};
	const {home, project} = makeScratch(
		{[file]: {model: {name: 'b'}, skills: {disabled: ['two']}, security: {auth: {selectedType: 'gateway'}}}},
		{[file]: {model: {name: 'a', maxSessionTurns: 9}, skills: {disabled: ['one']}, modelConfigs}},
	);
	const [user, own] = readSettingsFiles(home, project);
	const settings = shotSettings(user.settings, own.settings);

	expect(settings).toMatchObject({model: {name: 'b', maxSessionTurns: 1}, skills: {disabled: ['one', 'two']}});
	expect(settings).toHaveProperty('modelConfigs', {own: {temperature: 0}});
	expect(own.settings.security).toBeUndefined();
});

test('a value of the wrong type is named with its file', () => {
	const {home, project} = makeScratch({[file]: {skills: {disabled: 'pdf'}}});
	expect(() => readSettingsFiles(home, project)).toThrow(/my project.*settings\.json: "skills\.disabled" is wrong/);
});

test.for([
	[undefined, {}, 'none'],
	[undefined, {GEMINI_API_KEY: 'dummy'}, 'key'],
	[undefined, {GEMINI_API_KEY: 'dummy', GOOGLE_GENAI_USE_VERTEXAI: 'true'}, 'cloud'],
	['gemini-api-key', {}, 'key'],
	['oauth-personal', {GEMINI_API_KEY: 'dummy'}, 'none'],
] as const)('the setting %s with %o is billed as %s', ([selectedType, env, billing]) => {
	expect(findAccount(makeScratch().home, selectedType, env).billing).toBe(billing);
});

test.for([
	['\n---\nname: a\ndescription: b\n---\n', 'does not start with frontmatter'],
	['---\r\nname: a\r\n---\r\n', 'has no "description"'],
	['\uFEFF---\nname: "a:b"\ndescription: c\n---\n', 'no other is named "a-b"'],
] as const)('%j is dropped: %s', ([text, reason]) => {
	expect(explainFault({text, fault: 'dropped'}, [])).toContain(reason);
});
