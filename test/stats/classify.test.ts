import {expect, test} from 'vitest';
import type {Expectation} from '../../src/core/case.ts';
import {indexNames} from '../../src/core/names.ts';
import type {Step, Trace} from '../../src/core/shot.ts';
import {classify} from '../../src/stats/classify.ts';

const lookUp = indexNames(['docs:pdf', 'pdf-forms', 'sheets'].map((name) => ({name, aliases: []})));
const call = (name: string, rejected?: 'unknown' | 'barred'): Step => ({kind: 'skill', atMs: 0, name, rejected});
const read: Step = {kind: 'tool', atMs: 0, name: 'Read', input: '{}'};
const pdf = {expect: ['docs:pdf']};
const none = {forbid: ['docs:pdf', 'pdf-forms', 'sheets']};

test.for<[string, Partial<Expectation>, Trace['end'], Step[], string]>([
	['a name without its plugin prefix', pdf, 'stopped', [call('pdf')], 'pass'],
	['a longer name', pdf, 'stopped', [call('pdf-forms')], 'wrong-skill'],
	['one of two that are both expected', {expect: ['docs:pdf', 'sheets']}, 'stopped', [call('sheets')], 'missed'],
	['one of two that would each do', {any: ['docs:pdf', 'sheets']}, 'stopped', [call('sheets')], 'pass'],
	['a forbidden skill and an invented one', none, 'stopped', [call('x', 'unknown'), call('sheets')], 'false-fire'],
	['an invented name on a negative', none, 'stopped', [call('x', 'unknown')], 'invented'],
	['an invented name beside the expected one', pdf, 'stopped', [call('x', 'unknown'), call('pdf')], 'pass'],
	['a built-in skill on a negative', none, 'stopped', [call('simplify')], 'pass'],
	['a skill that models may not call', pdf, 'stopped', [call('pdf', 'barred')], 'missed'],
	['a read that used the last turn', pdf, 'stopped', [read], 'explored'],
	['a read and then an answer', pdf, 'answered', [read], 'missed'],
	['a failure on a negative', none, 'failed', [], 'error'],
	['a reply that broke after the expected call', pdf, 'broken', [call('pdf')], 'pass'],
	['a reply that broke after another call', pdf, 'broken', [call('sheets')], 'error'],
])('%s', ([, expectation, end, steps, outcome]) => {
	const trace = {end, steps, hooks: [], latencyMs: 0, costUsd: 0};

	expect(classify(trace, {expect: [], any: [], forbid: [], ...expectation}, lookUp).outcome).toBe(outcome);
});
