import {isSameExpectation, type Expectation} from '../../core/case.ts';
import type {Skill} from '../../core/snapshot.ts';

/** What `expect: none` stands for. */
export function noSkill(skills: readonly Skill[]): Expectation {
	return {expect: [], any: [], forbid: skills.filter(({kind}) => kind === 'skill').map(({name}) => name)};
}

export function expectsNoSkill(expectation: Expectation, skills: readonly Skill[]): boolean {
	return isSameExpectation(expectation, noSkill(skills));
}
