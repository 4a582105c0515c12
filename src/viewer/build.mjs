// Bundles the viewer into viewer.js and viewer.css, in the folder given as the argument.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const shared = {
  absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
  bundle: true,
  minify: true,
  target: "es2022",
};
const worker = await build({ ...shared, entryPoints: ["layout/worker.ts"], write: false });
await build({
  ...shared,
  entryPoints: { viewer: "main.tsx" },
  outdir: resolve(process.argv[2]),
  define: { LAYOUT_WORKER_SOURCE: JSON.stringify(worker.outputFiles[0].text) },
});
