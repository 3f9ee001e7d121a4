import type {Driver} from '../driver/driver.ts';

export declare const driver: Driver;
