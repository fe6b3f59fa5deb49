import { Option } from "commander";
import * as parse from "../../common/parse.js";

/** Long, because a sealed device gets a new certificate only over its serial port. */
export const daysOption = (): Option =>
  new Option("--days <count>", "how long a new certificate lasts")
    .argParser(parse.integer(1, 36_500))
    .default(3650);
