import {percent} from '../../report/text/figures.ts';
import {baselineChoices, chooseBaseline} from '../../watch/baseline.ts';
import {listSkills} from '../../watch/lists.ts';
import type {Option} from '../input/text-input.ts';
import type {KeyContext} from './context.ts';
import {chooseSkill} from './move.ts';

export function marked(options: readonly Option[], current: string): Option[] {
	return options.map((option) => (option.value === current ? {...option, detail: 'in use'} : option));
}

export function pickSkill(context: KeyContext): void {
	const {screen} = context;
	const {view} = screen;
	const options = listSkills(view, 'name', '').map(({name, summary}) => ({
		value: name,
		label: view.nameOf(name),
		detail: summary.rate === null ? '' : percent(summary.rate),
	}));
	const submit = (name: string): void => {
		screen.open('main');
		screen.set({pane: 'skills', skillSearch: ''});
		chooseSkill(context, name);
	};
	screen.ask({label: 'Go to skill', options, submit});
}

export function pickBaseline({loop, screen}: KeyContext): void {
	const options = marked(baselineChoices(loop), loop.state.baseline.variant);
	screen.ask({
		label: 'Baseline: a git ref or a variant',
		options,
		isOpen: true,
		submit: (text) => chooseBaseline(loop, text),
	});
}
