// Bundles the extension and its chat view into dist/, with the licences of what they include.
import fs from "node:fs/promises";
import { build } from "esbuild";

const common = { bundle: true, minify: true, metafile: true, logLevel: "warning" };

async function licenceOf(folder) {
  const names = (await fs.readdir(folder)).filter((name) => /^licen[cs]e/i.test(name));
  const texts = await Promise.all(names.map((name) => fs.readFile(`${folder}/${name}`, "utf8")));
  return [`== ${folder.replace(/.*node_modules\//, "")}`, ...texts].join("\n\n");
}

async function writeLicences(results) {
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const folders = inputs.flatMap((file) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
  const licences = await Promise.all([...new Set(folders)].sort().map(licenceOf));
  await fs.writeFile("dist/third-party-licences.txt", licences.join("\n\n"));
}

await fs.rm("dist", { recursive: true, force: true });
const extension = await build({
  ...common,
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.cjs",
  platform: "node",
  external: ["vscode"],
  // The extension host logs an error whenever this global is read, as zod does.
  define: { navigator: "undefined" },
});
const view = await build({
  ...common,
  entryPoints: { chat: "webview/main.tsx", styles: "webview/styles/index.css" },
  outdir: "dist",
  loader: { ".ttf": "file" },
});
await writeLicences([extension, view]);
