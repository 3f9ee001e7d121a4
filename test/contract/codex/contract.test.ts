import {testContract} from '../contract.ts';
import {codex} from './subject.ts';

testContract(codex);
