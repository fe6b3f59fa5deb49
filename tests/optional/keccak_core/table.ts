/** Prints the core's clocks, area and depth beside the paper's. Takes the folder of Yosys's logs. */
import { readFileSync } from "node:fs";
import { VIRTEX_6 } from "../../../optional/accelerator/papers.js";
import { measureBlock, UNROLLINGS } from "./simulate.js";

const clocks = measureBlock();
const ours = UNROLLINGS.map((rounds) => {
  const log = readFileSync(`${process.argv[2]}/${rounds}.log`, "utf8");
  return [/\$lut +(\d+)/, /length=(\d+)/].map((pattern) => Number(pattern.exec(log)?.[1]));
});
const growth = (value: number, first: number) =>
  `${value.toLocaleString("en")} (${(value / first).toFixed(1)}×)`;

console.log(
  "| Rounds a clock | Clocks a block | LUTs | Depth | Paper: slices | Paper: period, ns |",
);
console.log("|--:|--:|--:|--:|--:|--:|");
for (const [i, rounds] of UNROLLINGS.entries()) {
  const period = (at: number) => Number((1000 / VIRTEX_6[at].mhz).toFixed(2));
  const cells = [
    ...[rounds, clocks[rounds]],
    ...[growth(ours[i][0], ours[0][0]), growth(ours[i][1], ours[0][1])],
    ...[growth(VIRTEX_6[rounds].slices, VIRTEX_6[1].slices), growth(period(rounds), period(1))],
  ];
  console.log(`| ${cells.join(" | ")} |`);
}
