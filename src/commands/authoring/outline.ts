import {count} from '../../core/text.ts';
import {planAblation} from './ablate.ts';
import type {AuthoringContext} from './context.ts';

/** The whole of each job in a sentence, before any of it is sent. Each refuses here what it cannot do. */
export const outlines = {
	draft: ({skill, writer}: AuthoringContext): string =>
		`Draft about 20 cases for ${skill.name}: one request to ${writer}.`,
	ablate(context: AuthoringContext): string {
		const {clauses, cases} = planAblation(context);
		return `Drop each of ${count(clauses.length, 'clause')} in turn, on ${count(cases.length, 'case')}.`;
	},
};
