import {Command} from 'commander';
import * as z from 'zod';
import type {Flags} from '../../session/host.ts';
import {complete, type Completion} from './candidates.ts';

/** A command line that is being typed, as words. Nothing in it is expanded or run. */
type Words = {
	/** Without their quotes. The last is the one being typed, and may be empty. */
	readonly words: readonly string[];
	/** The quote that is still open at the end, if any. */
	readonly quote: '' | '"' | "'";
};

const piece =
	/(?<space>\s+)|\\(?<escaped>.?)|'(?<single>[^']*)(?<singleEnd>'?)|"(?<double>(?:\\.?|[^"\\])*)(?<doubleEnd>"?)|[^\s\\'"]+/gs;

export function splitWords(line: string): Words {
	const words: string[] = [];
	let word: string | undefined;
	let quote: Words['quote'] = '';
	for (const {0: text, groups = {}} of line.matchAll(piece)) {
		const {space, escaped, single, singleEnd, double, doubleEnd} = groups;
		if (space) {
			if (word !== undefined) words.push(word);
			word = undefined;
			continue;
		}
		word = (word ?? '') + (escaped ?? single ?? double?.replaceAll(/\\([$`"\\])/g, '$1') ?? text);
		quote = singleEnd === '' ? "'" : doubleEnd === '' ? '"' : '';
	}
	return {words: [...words, word ?? ''], quote};
}

/** Text that bash reads back unchanged, when it is put after the open `quote`. */
function quoteForBash(text: string, quote: Words['quote']): string {
	if (quote === "'") return text.replaceAll("'", String.raw`'\''`);
	// In double quotes, a backslash before "!" would stay in the text.
	if (quote === '"') return text.replaceAll(/[$`"\\]/g, String.raw`\$&`).replaceAll('!', String.raw`"\!"`);
	return text.replaceAll(/[^\p{L}\p{N}_:,./+=-]/gu, String.raw`\$&`);
}

/** `word` is the end of the line that bash will replace. It starts after a ":", an "=" or an open quote. */
type Typed = {readonly line: string; readonly word: string};

// Each script passes the line to `skillwatch completion <shell> --line`, and reads back the kind of completion, then a
// candidate on each line. No script evaluates that answer, so a skill's name stays text.
type Shell = {readonly script: string; readonly answer: (completion: Completion, typed: Typed) => string[]};

const bash: Shell = {
	script: `# skillwatch completion for bash. Add to ~/.bashrc: eval "$(skillwatch completion bash)"
_skillwatch() {
	local kind candidate
	COMPREPLY=()
	{
		read -r kind
		while IFS= read -r candidate; do COMPREPLY+=("$candidate"); done
	} < <(skillwatch completion bash --line="\${COMP_LINE:0:COMP_POINT}" --word="$2" 2>/dev/null)
	case $kind in
	files) compopt -o default 2>/dev/null ;;
	folders) compopt -o dirnames 2>/dev/null ;;
	esac
	return 0
}
# Bash 3 has no compopt, so there every word without a candidate is completed as a path.
if type compopt >/dev/null 2>&1; then
	complete -F _skillwatch skillwatch
else
	complete -o default -F _skillwatch skillwatch
fi
`,
	answer({lead, candidates}, {line, word}) {
		const current = splitWords(line).words.at(-1) ?? '';
		const {words, quote} = splitWords(line.slice(0, line.length - word.length));
		const kept = words.at(-1)?.length ?? 0;
		return candidates
			.map(({text}) => lead + text)
			.filter((text) => text.startsWith(current))
			.map((text) => quoteForBash(text.slice(kept), quote));
	},
};

const zsh: Shell = {
	script: `#compdef skillwatch
# skillwatch completion for zsh. Add to ~/.zshrc, after compinit: eval "$(skillwatch completion zsh)"
_skillwatch() {
	local -a answer candidates
	answer=("\${(@f)$(skillwatch completion zsh --line="\${(j: :)words[1,CURRENT]}" 2>/dev/null)}")
	candidates=("\${(@)answer[3,-1]}")
	[[ -n $answer[2] ]] && compset -P "\${(b)answer[2]}"
	case $answer[1] in
	files) _files ;;
	folders) _files -/ ;;
	words) _describe skillwatch candidates ;;
	esac
}
if [[ $funcstack[1] == _skillwatch ]]; then _skillwatch "$@"; else compdef _skillwatch skillwatch; fi
`,
	answer: ({lead, candidates}) => [
		lead,
		...candidates.map(({text, about}) => text.replaceAll(/[\\:]/g, String.raw`\$&`) + (about ? `:${about}` : '')),
	],
};

const fish: Shell = {
	script: `# skillwatch completion for fish. Save as ~/.config/fish/completions/skillwatch.fish
function __skillwatch_complete
	set -l line (commandline --current-process --cut-at-cursor | string collect)
	set -l answer (skillwatch completion fish --line="$line" 2>/dev/null)
	set -l word (commandline --current-token --cut-at-cursor)
	switch "$answer[1]"
		case files
			# A command that does not exist gets fish's own completion of paths.
			complete --do-complete "__skillwatch_path $word"
		case folders
			complete --do-complete "__skillwatch_path $word" | string match -- '*/'
		case words
			string join -- \\n $answer[2..]
	end
end
complete --command skillwatch --erase
complete --command skillwatch --no-files --arguments '(__skillwatch_complete)'
`,
	answer: ({lead, candidates}) => candidates.map(({text, about}) => lead + text + (about ? `\t${about}` : '')),
};

const shells = {bash, zsh, fish};
const requestSchema = z.object({
	shell: z.object(shells).keyof(),
	line: z.string().optional(),
	word: z.string().default(''),
});

/** The shell's script, or with `--line` the answer to that script. */
export function completionText(program: Command, flags: Flags): string {
	const {shell, line, word} = requestSchema.parse(flags);
	if (line === undefined) return shells[shell].script;
	const {words} = splitWords(line);
	// Variables may be set before the program's name.
	const start = words.findIndex((one) => !/^\w+=/.test(one)) + 1;
	const completion = complete(program, words.slice(start));
	return [completion.kind, ...shells[shell].answer(completion, {line, word}), ''].join('\n');
}
