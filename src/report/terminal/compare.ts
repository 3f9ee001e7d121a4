import type {Measurement} from '../../app/measurement.ts';
import {compareDocument} from '../compare-document.ts';
import {digestOf} from '../digest.ts';
import type {Line} from '../text/line.ts';
import {terminalLines} from './render.ts';

export function compareText(measurement: Measurement, width: number): Line[] {
	return terminalLines(compareDocument(digestOf(measurement)).sections, width);
}
