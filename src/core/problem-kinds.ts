import {caseProblemKinds} from './case-problem-kinds.ts';
import {ruleProblemKinds} from './rule-problem-kinds.ts';

/**
 * Each kind of problem: the id that `mute` takes, and the heading that `check` groups it under. Among problems of one
 * severity, an earlier kind is the more serious. Ids are never renamed.
 */
export const problemKinds = {
	setup: 'The setup keeps shots from counting',
	'needs-trust': 'What would run or be used once you trust the project',
	'no-skills': 'The project has no skills',
	config: 'Mistakes in skillwatch.yaml',
	unreadable: 'Files that cannot be read',
	'invalid-json': 'Files that are not valid JSON',
	'marketplace-rejected': 'The marketplace cannot be added',
	'plugin-not-loaded': 'Plugins that do not load',
	'settings-rejected': 'Settings files that Claude Code skips',
	'skill-denied': 'Skills that a permission rule blocks',
	'skill-replaced': 'Skills whose call loads another file',
	'agent-drops-skill': 'Skills that this agent does not list',
	'skill-not-listed': 'Skills that Claude Code does not list',
	'skill-call-fails': 'Skills whose call fails',
	'hook-not-loaded': 'Hooks that Claude Code does not load',
	'hook-wiring': 'Mistakes in the hook settings',
	'hook-script': 'Hook scripts that cannot run',
	'inline-command': 'Skills with an inline command that is not allowed',
	'description-not-read': 'Descriptions that are not read as written',
	'plugin-error': 'Parts of a plugin that do not load',
	'install-untested': 'What the install test could not test',
	'agent-folder': 'Skills that are not where this agent looks',
	'agent-ignores-field': 'Fields that this agent ignores',
	'agent-personal': 'Personal settings that cannot be kept out',
	'agents-folder': 'Skills in .agents/skills that Claude Code does not read',
	'skill-file-name': 'Skill files with a wrong name',
	'not-in-marketplace': 'Plugins that the marketplace does not list',
	'not-in-plugin': 'Skills that their plugin leaves out',
	'duplicate-skill': 'Skills with the same name',
	'many-plugins': 'Plugins that are loaded together',
	'name-only': 'Skills that are listed without their description',
	'description-altered': 'Descriptions that the model does not get',
	'description-cut': 'Descriptions that are cut',
	'model-listing': 'The listing differs on the default model',
	'personal-skill': 'Skills that you also have as personal skills',
	'package-skills': 'Packages with skills of their own',
	'frontmatter-field': 'Frontmatter fields that are misread',
	'angle-brackets': 'Descriptions with angle brackets',
	'prompt-without-listing': 'Prompts that are sent without the listing',
	'evals-file': 'Mistakes in evals.json',
	'broken-link': 'Links to files that do not exist',
	'empty-file': 'Empty files in a skill',
	...caseProblemKinds,
	...ruleProblemKinds,
	'skill-hidden': 'Skills that are not listed, by their own choice or a setting',
	'needs-consent': 'Skills that need consent in "claude -p"',
	'skill-format': 'Skills that other tools may reject',
} as const;

export type ProblemId = keyof typeof problemKinds;
