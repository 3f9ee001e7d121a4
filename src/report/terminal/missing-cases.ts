import {wantedSkills} from '../../core/case.ts';
import {unique} from '../../core/lists.ts';
import {nameList} from '../../core/names.ts';
import {count} from '../../core/text.ts';
import type {WatchView} from '../../watch/selectors.ts';

/** It follows a result. Without the cases of every edited skill, "No case changed" would say too much. */
export function missingText({editedSkills, all, nameOf}: WatchView): string {
	const missing = all
		.filter(({item, diff}) => !item.skip && diff?.change === 'open')
		.map(({item}) => wantedSkills(item).filter((name) => editedSkills.includes(name)))
		.filter((names) => names.length > 0);
	if (missing.length === 0) return '';
	return ` Not compared: ${count(missing.length, 'case')} of ${nameList(unique(missing.flat()).map(nameOf), 2)}.`;
}
