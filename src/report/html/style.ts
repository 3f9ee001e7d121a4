import {markup, type Markup} from '../text/markup.ts';

export const stylesheet: Markup = markup`
:root {
	color-scheme: light dark;
	--page: #f6f7f9; --card: #fff; --line: #dde1e7; --text: #1c2128; --dim: #5c6572;
	--good: #17703a; --bad: #bf2330; --warn: #875a00; --accent: #0b5cc4;
	--good-wash: #dff5e5; --bad-wash: #fde7e8; --warn-wash: #fff5d6;
}
@media (prefers-color-scheme: dark) {
	:root {
		--page: #0e1116; --card: #171b22; --line: #2e353f; --text: #e4e8ee; --dim: #98a2b0;
		--good: #5fd084; --bad: #ff8585; --warn: #e6b94f; --accent: #79b8ff;
		--good-wash: #16321f; --bad-wash: #3e1c20; --warn-wash: #30280f;
	}
}
* { box-sizing: border-box; }
body { max-width: 66rem; margin: 0 auto; padding: 2.5rem 1.25rem; background: var(--page); color: var(--text);
	font: 15px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums; overflow-wrap: anywhere; }
h1 { margin: .2rem 0; font-size: 1.9rem; line-height: 1.2; letter-spacing: -.02em; }
h2 { margin: 2.2rem 0 .6rem; font-size: 1.1rem; }
h3 { margin: 0 0 .3rem; font-size: .95rem; }
h3 small { font-weight: 400; }
p { margin: .3rem 0; }
pre { margin: 0; font: 13px/1.6 ui-monospace, Menlo, Consolas, monospace; white-space: pre-wrap; }
footer { margin-top: 2rem; font-size: .85rem; }
.good { color: var(--good); } .bad { color: var(--bad); } .warn { color: var(--warn); }
.dim { color: var(--dim); } .accent { color: var(--accent); } .strong { font-weight: 600; }
.brand { font-weight: 600; }
.notice { margin-top: 1rem; padding: .5rem .9rem; border-left: 3px solid var(--warn); border-radius: 4px; background: var(--warn-wash); }
.card { margin-top: .6rem; border: 1px solid var(--line); border-radius: 8px; background: var(--card); }
.padded { padding: .8rem 1rem; }
.scroll { overflow-x: auto; }

table { width: 100%; border-collapse: collapse; }
thead th { color: var(--dim); font-size: .8rem; font-weight: 500; }
th, td { padding: .5rem 1rem; text-align: left; overflow-wrap: break-word; }
.sheet td { max-width: 34rem; border-top: 1px solid var(--line); }
.sheet td div { max-height: 9em; overflow-y: auto; }
.right { text-align: right; white-space: nowrap; }
.matrix { border-collapse: separate; border-spacing: 3px; }
.matrix th, .matrix td { padding: .4rem; }
.matrix tbody th { font-size: .85rem; font-weight: 400; }
.matrix th:first-child { padding-left: 0; white-space: nowrap; }
.matrix td, .matrix th[scope=col] { border-radius: 4px; text-align: center; }
.matrix td { background: var(--page); white-space: nowrap; }
.matrix .hit, ins { background: var(--good-wash); color: var(--good); }
.matrix .miss, del { background: var(--bad-wash); color: var(--bad); }
ins, del { padding: .1em .15em; border-radius: 3px; }
.words { line-height: 1.7; white-space: pre-wrap; }

.item { padding: .5rem 1rem; }
.item + .item { border-top: 1px solid var(--line); }
.item p { max-height: 9em; overflow-y: auto; }

.group { padding: .35rem 0; border-top: 1px solid var(--line); }
.group h3 { margin: .15rem 0 0; }
.group h3 ~ .rate .label { color: var(--dim); }
.rate { display: grid; grid-template-columns: 14rem 1fr 15rem; column-gap: 1.5rem; align-items: center; }
.rate small { grid-column: 1 / -1; text-align: right; }
.figures { display: grid; grid-template-columns: 1fr 1.2fr 1.6fr; text-align: right; white-space: nowrap; }
.group .figures > :first-child { font-weight: 600; }
.axis { color: var(--dim); font-size: .8rem; }
svg { width: 100%; overflow: visible; fill: currentColor; text-anchor: middle; }
.tick { stroke: var(--line); }
.interval { stroke: currentColor; stroke-width: 9; opacity: .35; }
circle { stroke: var(--card); stroke-width: 1.5; }

details + details { border-top: 1px solid var(--line); }
summary { display: flex; gap: .2rem .8rem; align-items: baseline; padding: .5rem 1rem; cursor: pointer; list-style: none; }
summary::-webkit-details-marker { display: none; }
summary::before { content: '▸'; color: var(--dim); }
details[open] > summary::before { content: '▾'; }
summary:hover .prompt { color: var(--accent); }
.prompt { flex: 1; }
.status { min-width: 3.5rem; max-width: 14rem; font-size: .85rem; text-align: right; }
.case { padding: 0 1rem 1rem 2.2rem; font-size: .9rem; }
.arms { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(20rem, 100%), 1fr)); gap: 1rem; margin-top: .6rem; }
ol { margin: 0; padding: 0; list-style: none; }
li { margin-top: .4rem; padding: .5rem .7rem; border-radius: 6px; background: var(--page); }
.step { display: grid; grid-template-columns: 3rem 1fr; align-items: baseline; }
.step pre { max-height: 18rem; overflow-y: auto; }

@media (max-width: 44rem) {
	body { padding: 1.5rem .75rem; }
	h1 { font-size: 1.45rem; }
	.rate { grid-template-columns: 1fr 12.5rem; column-gap: .5rem; font-size: .85rem; }
	.rate svg { grid-column: 1 / -1; grid-row: 2; width: calc(100% - 1.5rem); margin: 0 .75rem; }
	.sheet thead { display: none; }
	.sheet tr { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); gap: .4rem .8rem; padding: .7rem 1rem; }
	.sheet tr + tr { border-top: 1px solid var(--line); }
	.sheet td { padding: 0; border: 0; text-align: left; white-space: normal; }
	.sheet td:first-child, .sheet td[data-label=Notes], .sheet td[data-label=Case] { grid-column: 1 / -1; }
	.sheet td::before { content: attr(data-label); color: var(--dim); font-size: .75rem; }
	.matrix th:first-child { white-space: normal; }
	summary { flex-wrap: wrap; }
	.prompt { flex-basis: calc(100% - 2rem); }
	.marks { margin-left: 1.3rem; }
	.status { margin-left: auto; }
	.case { padding-left: 1rem; }
}
`;
