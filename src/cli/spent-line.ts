export {spentLine} from '../report/terminal/spent-line.ts';
