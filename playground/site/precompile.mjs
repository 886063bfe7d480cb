// node precompile.mjs FOLDER. FOLDER has Pyodide and packages.zip, and gains compiled.zip.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

// Node.js would print the whole of Pyodide's source, which is one line.
process.on("uncaughtException", (error) => (console.error(error.message), process.exit(1)));
const inFolder = (name) => join(process.argv[2], name);
const { loadPyodide } = await import(pathToFileURL(inFolder("pyodide.mjs")));
// Bytecode is much smaller without each instruction's columns. It keeps their lines.
const env = { PYTHONNODEBUGRANGES: "1", PYTHONDONTWRITEBYTECODE: "1", PYDANTIC_DISABLE_PLUGINS: "1" };
const pyodide = await loadPyodide({ env });
pyodide.unpackArchive(new Uint8Array(readFileSync(inFolder("packages.zip"))), "zip", { extractDir: "/" });
pyodide.pyimport("playground.site.worker.precompile").write_bytecode("/compiled.zip");
writeFileSync(inFolder("compiled.zip"), pyodide.FS.readFile("/compiled.zip"));
