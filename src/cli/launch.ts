#!/usr/bin/env node
// Bundled as dist/cli.js. Node 20 caches no bytecode of modules, so the program is a script, and this file runs it.
import {createRequire} from 'node:module';
import {fileURLToPath} from 'node:url';
import {compileCached} from '../platform/code-cache.ts';
import type * as Main from './main.ts';

/** The function that scripts/bundles.mjs puts around the program. */
type Wrapper = (require: NodeJS.Require, importModule: (name: string) => Promise<unknown>, url: string) => typeof Main;

const url = new URL('main.cjs', import.meta.url);
const {script, saveCode} = compileCached(fileURLToPath(url));
const {main} = (script.runInThisContext() as Wrapper)(createRequire(url), (name) => import(name), url.href);
void main(saveCode);
