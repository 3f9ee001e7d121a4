import {testContract} from '../contract.ts';
import {gemini} from './subject.ts';

testContract(gemini);
