// `npm run contracts`. The result is committed, so that installing Etch needs no compiler.
import { writeFileSync } from "node:fs";
import { ARTIFACTS_PATH } from "../../admin/contracts/artifacts.js";
import { compile, readSources } from "./compile.js";

writeFileSync(ARTIFACTS_PATH, `${JSON.stringify(compile(readSources()), null, 1)}\n`);
