import {count} from '../../core/text.ts';
import {planAblation} from './ablate.ts';
import type {AuthoringContext} from './context.ts';
import {mostRewrites} from './rewrite.ts';
import {planSuggestion} from './suggest.ts';

/** The whole of each job in a sentence, before any of it is sent. Each refuses here what it cannot do. */
export const outlines = {
	draft: ({skill, writer}: AuthoringContext): string =>
		`Draft about 20 cases for ${skill.name}: one request to ${writer}.`,
	ablate(context: AuthoringContext): string {
		const {clauses, cases} = planAblation(context);
		return `Drop each of ${count(clauses.length, 'clause')} in turn, on ${count(cases.length, 'case')}.`;
	},
	suggest(context: AuthoringContext, rounds = 1): string {
		const {training, holdout} = planSuggestion(context);
		return `Have ${context.writer} write ${count(rounds * mostRewrites, 'rewrite')}, race them on ${count(training.length, 'case')}, and try the best on ${count(holdout.length, 'holdout')}.`;
	},
};
