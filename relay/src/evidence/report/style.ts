/** The report is a sheet of paper, so it is light in any colour scheme. */
export const STYLE = `
@page { margin: 15mm; }
.report {
  box-sizing: border-box; max-width: 860px; margin: 0 auto; padding: 36px clamp(14px, 4vw, 40px);
  color-scheme: light; background: #fff; color: #1a1f2b; font: 14px/1.45 system-ui, sans-serif;
  overflow-wrap: anywhere; print-color-adjust: exact;
}
.report :is(h1, h2, h3, p, dl, dd, figure, pre) { margin: 0; }
.report h1 { font-size: 25px; line-height: 1.2; }
.report h2 { font-size: 19px; }
.report h3 { font-size: 15px; }
.report :is(h2, h3, section > .terms) { break-after: avoid; }
.report :is(code, pre) { font: 12px/1.5 ui-monospace, monospace; }
.report :is(dt, th, .period, .key, pre) { color: #555e70; font-weight: normal; }
.report .period { margin: 6px 0 18px; }
.report section { margin-top: 28px; padding-top: 18px; border-top: 2px solid #1a1f2b; }
.report section > h3 { margin: 20px 0 4px; }
.report pre { font-size: 11px; white-space: pre-wrap; }
.report .good { color: #16713f; }
.report .bad { color: #b3301c; }
.report .unsure { color: #855600; }

.report .verdicts { display: flex; flex-wrap: wrap; gap: 0 10px; }
.report .verdict {
  flex: 1 1 240px; margin-bottom: 10px; padding: 10px 14px; border-left: 5px solid; border-radius: 4px;
  background: color-mix(in srgb, currentcolor 8%, white);
}
.report .verdict strong { display: block; font-size: 18px; }
.report .caution { padding: 10px 14px; border: 1px solid #c9cedb; border-radius: 4px; font-size: 13px; }

.report table { width: 100%; margin: 12px 0; border-collapse: collapse; font-size: 13px; }
.report :is(th, td) { padding: 4px 10px 4px 0; border-bottom: 1px solid #e0e3ea; text-align: left; vertical-align: top; }
.report :is(tr, figure, .terms) { break-inside: avoid; }
.report .summary { margin: 18px 0; }
.report .terms { margin-top: 8px; font-size: 13px; }
.report .terms > div { display: grid; grid-template-columns: min(130px, 26%) 1fr; gap: 10px; padding: 2px 0; }
.report .figures { display: flex; flex-wrap: wrap; gap: 6px 26px; }
.report .figures dt { font-size: 12px; }
.report .figures dd { font-size: 16px; font-weight: 600; }

.report .series { margin-top: 18px; }
.report figcaption { display: flex; flex-wrap: wrap; align-items: baseline; gap: 2px 16px; }
.report figcaption h3 { margin-right: auto; }
.report .key { font-size: 12px; }
.report .key::before { content: ""; display: inline-block; width: 16px; height: 9px; margin-right: 5px; }
.report .key.limit::before { height: 4px; border-top: 2px dashed #b3301c; }
.report .key.excursion::before { background: #f8d0c8; }
.report .key.gap::before { background: #dde0e7; }
.report .plot { display: block; width: calc(100% - 48px); height: 170px; margin: 8px 4px 28px 44px; overflow: visible; }
.report .plot text { fill: #555e70; font-size: 11px; }
.report .plot .grid { stroke: #eceef3; }
.report .plot .frame { fill: none; stroke: #c9cedb; }
.report .plot .gap { fill: #dde0e7; }
.report .plot .excursion { fill: #f8d0c8; }
.report .plot .limit { stroke: #b3301c; stroke-width: 1.2; stroke-dasharray: 5 4; }
.report .plot .values {
  fill: none; stroke: #2050c0; stroke-width: 1.5; stroke-linecap: round; stroke-linejoin: round;
  vector-effect: non-scaling-stroke;
}

@media screen and (max-width: 520px) {
  .report table { font-size: 12px; overflow-wrap: break-word; table-layout: fixed; }
  .report :is(th, td) { padding-right: 6px; }
  .report .summary th:nth-child(3) { width: 25%; }
  .report .summary th:nth-child(2) { width: 15%; }
  .report .plot text { font-size: 9.5px; }
}
@media print {
  .report { max-width: none; padding: 0; }
}
`;
