// The worker that Python runs in. It has no origin, so it can import nothing: all that it needs
// comes in its first message. playground/site/worker/ is the Python half.

const CLOCK = Date.UTC(2025, 0, 1, 12);
const SIGALRM = 14;
// A signal that never paused would interrupt its own handler, until the stack overflowed.
const ALARM_REPEAT_MS = 20;
const MOST_HEAP = 1024 * 2 ** 20;
const RECOUNT_MS = 250;
const HOME = "/home/pyodide";
// Where site/bundle.py puts the standard library. Pyodide itself looks only in a zip.
const LIBRARY = "/lib/python3.14";

// The limits on the call that is running, if one is.
let deadline = Infinity;
let heapCeiling = Infinity;
let seed = null;

// Python reads the time and the time zone from Date, so this gives it the sandbox's.
class FixedDate extends Date {
  constructor(...given) {
    super(given.length > 1 ? FixedDate.UTC(...given) : (given[0] ?? CLOCK));
  }
  static now() {
    return CLOCK;
  }
  getTimezoneOffset() {
    return 0;
  }
}
for (const part of ["FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds"]) {
  FixedDate.prototype[`get${part}`] = Date.prototype[`getUTC${part}`];
}
globalThis.Date = FixedDate;

// Refusing to grow makes Python raise MemoryError.
const grow = WebAssembly.Memory.prototype.grow;
WebAssembly.Memory.prototype.grow = function (pages) {
  if (this.buffer.byteLength + pages * 65536 > heapCeiling) throw new RangeError("memory limit");
  return grow.call(this, pages);
};

// Going back replays calls, so uuid4 and os.urandom must give a call the same bytes each time.
const realRandom = crypto.getRandomValues.bind(crypto);
crypto.getRandomValues = (bytes) => {
  if (seed === null) return realRandom(bytes);
  for (let index = 0; index < bytes.length; index++) {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    bytes[index] = seed >>> 24;
  }
  return bytes;
};

/** The Machine of guard.py. `fates` says how earlier workers ended, by the call that they were in. */
function machine({ _module: wasm, FS }, port, fates) {
  const mallinfo = wasm._malloc(40);

  let counted = {};

  // Counting walks the whole heap, which takes far longer than most calls.
  function bytesInUse() {
    const top = wasm._sbrk(0) >>> 0;
    if (top !== counted.top || performance.now() > counted.at + RECOUNT_MS) {
      wasm._mallinfo(mallinfo);
      counted = { top, at: performance.now(), free: wasm.HEAPU32[(mallinfo >>> 2) + 8] };
    }
    return top - counted.free;
  }

  function empty(folder) {
    for (const name of FS.readdir(folder).filter((one) => one !== "." && one !== "..")) {
      const path = `${folder}/${name}`;
      if (FS.isDir(FS.lstat(path).mode)) {
        empty(path);
        FS.rmdir(path);
      } else FS.unlink(path);
    }
  }

  return {
    begin(key, seconds, megabytes) {
      if (Object.hasOwn(fates, key)) return fates[key];
      port.postMessage({ call: key, seconds });
      heapCeiling = Math.min(bytesInUse() + megabytes * 2 ** 20, MOST_HEAP);
      seed = parseInt(key.slice(0, 8), 16);
      return "";
    },
    set_alarm(seconds) {
      deadline = performance.now() + seconds * 1000;
    },
    end() {
      deadline = heapCeiling = Infinity;
      seed = null;
      port.postMessage({ call: null });
    },
    clean() {
      for (const folder of ["/tmp", HOME]) {
        FS.mkdirTree(folder);
        FS.chdir(folder);
        empty(folder);
      }
    },
  };
}

/** The files in an archive of site/bundle.py: a line of JSON, then their bytes, all gzipped. */
async function unpack(blob) {
  const stream = blob.stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  let at = bytes.indexOf(10) + 1;
  const sizes = JSON.parse(new TextDecoder().decode(bytes.subarray(0, at)));
  return new Map(sizes.map(([path, size]) => [path, bytes.subarray(at, (at += size))]));
}

async function install(FS, archives) {
  for await (const files of archives) {
    for (const [path, bytes] of files) {
      FS.mkdirTree(`/${path.slice(0, path.lastIndexOf("/"))}`);
      FS.writeFile(`/${path}`, bytes, { canOwn: true });
    }
  }
}

async function start({ archives, fates }, port) {
  const [unpacking, ...rest] = archives.map(unpack);
  const interpreter = await unpacking;
  const served = (name, type) => new Blob([interpreter.get(name)], { type });
  const load = (name) => import(URL.createObjectURL(served(name, "text/javascript")));
  // Pyodide asks for its wasm by address, and for a standard library that ours replaces.
  globalThis.fetch = async (address) =>
    new Response(String(address).endsWith(".wasm") ? served("pyodide.asm.wasm", "application/wasm") : "");
  const [{ loadPyodide }, module] = await Promise.all([load("pyodide.mjs"), load("pyodide.asm.mjs")]);
  const pyodide = await loadPyodide({
    createPyodideModule: module.default,
    indexURL: "https://pyodide.invalid/",
    lockFileContents: new TextDecoder().decode(interpreter.get("pyodide-lock.json")),
    env: { HOME, PYTHONPATH: LIBRARY, PYTHONHASHSEED: "0", PYTHONDONTWRITEBYTECODE: "1", PYDANTIC_DISABLE_PLUGINS: "1" },
    fsInit: (FS) => install(FS, rest),
  });
  delete globalThis.fetch;
  // Python polls this for signals. It is meant to be shared memory, which a file host cannot allow.
  pyodide.setInterruptBuffer({
    get 0() {
      if (deadline === Infinity || performance.now() < deadline) return 0;
      deadline = performance.now() + ALARM_REPEAT_MS;
      return SIGALRM;
    },
    set 0(_) {},
  });
  return pyodide.pyimport("playground.site.worker.entry").start(machine(pyodide, port, fates));
}

onmessage = async ({ data, ports: [port] }) => {
  onmessage = null;
  const fail = (error) =>
    port.postMessage({ fatal: String(error?.message ?? error), tooDeep: /call stack|recursion/i.test(error) });
  try {
    const respond = await start(data, port);
    port.onmessage = ({ data: message }) => {
      try {
        port.postMessage({ answer: respond(message) });
      } catch (error) {
        fail(error);
      }
    };
    port.postMessage({ ready: true });
  } catch (error) {
    fail(error);
  }
};
