import type {Flags} from '../../app/host.ts';
import {quizJson} from '../../app/json/quiz.ts';
import {quiz, readQuiz} from '../../app/quiz.ts';
import {fixText, quizText} from '../../report/terminal/quiz.ts';
import {print, printJson, widthFor} from '../../report/text/print.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import {withTerminal} from '../terminal-host.ts';
import {runRecord} from '../../grading/quiz/quiz-result.ts';

export function quizCommand(flags: Flags, wanted = ''): Promise<ExitCode> {
	return withTerminal(
		async (host) => {
			const request = readQuiz(flags, wanted, host);
			const {json} = request.settings;
			const out = json ? process.stderr : process.stdout;
			const outcome = await quiz(request, {
				...host,
				onResult(result) {
					if (!json) print(out, quizText(request.subject.skill.name, result, widthFor(out)));
				},
				onFixes: (fixes) => print(out, [[], ...fixText(fixes, widthFor(out)), []]),
			});
			if (json) printJson(quizJson(outcome));
			return runRecord(outcome.last).score < request.threshold ? exitCodes.failed : exitCodes.passed;
		},
		{resultHasCost: flags.json === true},
	);
}
