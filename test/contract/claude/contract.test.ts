import {testContract} from '../contract.ts';
import {claude} from './subject.ts';

testContract(claude);
