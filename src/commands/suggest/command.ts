import {commands} from '../table.ts';

export const suggestOptions = commands.suggest.options;
