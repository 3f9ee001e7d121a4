import type {Step, Trace, Transcript} from '../../../core/shot.ts';

export function redact(text: string, secrets: readonly string[]): string {
	return secrets
		.reduce((rest, secret) => rest.replaceAll(secret, '[redacted]'), text)
		.replaceAll(/sk-ant-[\w-]{8,}/g, '[redacted]');
}

export function redactSteps(steps: readonly Step[], secrets: readonly string[]): Step[] {
	const hide = (text: string): string => redact(text, secrets);
	return steps.map((step) =>
		step.kind === 'text'
			? {...step, text: hide(step.text)}
			: {...step, name: hide(step.name), ...(step.kind === 'tool' && {input: hide(step.input)})},
	);
}

/** A hook can print its environment, and a model can repeat it. */
export function redactTrace(trace: Trace, secrets: readonly string[]): Trace {
	const hide = (text: string): string => redact(text, secrets);
	const hooks = trace.hooks.map((run) => ({
		...run,
		text: hide(run.text),
		stderr: hide(run.stderr),
		detail: run.detail && hide(run.detail),
	}));
	const transcript = trace.transcript && (JSON.parse(hide(JSON.stringify(trace.transcript))) as Transcript);
	return {
		...trace,
		hooks,
		transcript,
		steps: redactSteps(trace.steps, secrets),
		thinking: trace.thinking && hide(trace.thinking),
		reason: trace.reason && hide(trace.reason),
	};
}
