// The page's policy forbids eval. Zod must know that before it makes a schema.
import { z } from "zod";

z.config({ jitless: true });
