import {skill, wiring, type Files} from './scratch.ts';
import type {Script} from './scripted-model.ts';

const cases = {'cases/all.yaml': [{prompt: 'Write an invoice', expect: 'invoices'}]};

export const goodHooks = wiring({UserPromptSubmit: 'echo Use your skills'});

export const callInvoices: Script = ({prompt}) => (prompt.includes('invoice') ? {calls: ['invoices']} : {});

/** A project with one skill and a good prompt hook, whose settings also have these values. */
export function settingsProject(settings: object = {}, files: Files = {}): Files {
	return {
		'.claude/skills/invoices/SKILL.md': skill('Write invoices', {name: 'invoices'}),
		'.claude/settings.json': {hooks: goodHooks, ...settings},
		...cases,
		...files,
	};
}

type Changes = {marketplace?: object; entry?: object; manifest?: object; hooks?: object; files?: Files};

/** A marketplace whose one plugin, "billing", is the repository itself. */
export function marketplaceProject({marketplace, entry, manifest, hooks, files}: Changes = {}): Files {
	return {
		'.claude-plugin/marketplace.json': {
			name: 'office',
			owner: {name: 'Test'},
			plugins: [{name: 'billing', source: './', ...entry}],
			...marketplace,
		},
		'.claude-plugin/plugin.json': {name: 'billing', ...manifest},
		'skills/invoices/SKILL.md': skill('Write invoices', {name: 'invoices'}),
		'hooks/hooks.json': hooks ?? {hooks: goodHooks},
		...cases,
		...files,
	};
}
