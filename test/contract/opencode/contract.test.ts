import {testContract} from '../contract.ts';
import {opencode} from './subject.ts';

testContract(opencode);
