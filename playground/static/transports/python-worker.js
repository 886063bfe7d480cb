// The worker that Python runs in. It has no origin, so it can import nothing: all that it needs
// comes in its first message. playground/site/worker/ is the Python half.

const SIGALRM = 14;
// A signal that never paused would interrupt its own handler, until the stack overflowed.
const ALARM_REPEAT_MS = 20;
const HEARTBEAT_MS = 250;
const MOST_HEAP = 1024 * 2 ** 20;
const RECOUNT_MS = 250;
const HOME = "/home/tools";
// Where site/bundle.py puts the standard library. Pyodide itself looks only in a zip.
const LIBRARY = "/lib/python3.14";

// The limits on the call that is running, if one is.
let deadline = Infinity;
// The milliseconds that Python has worked for since its alarm was set, and when it last polled.
let [worked, polledAt, heardAt] = [0, 0, 0];
let heapCeiling = Infinity;
// The tools' clock, while a call is running.
let clock = null;
let readClock = false;
const realNow = Date.now;
const now = () => (clock ? ((readClock = true), Math.round(1000 * (clock.start + clock.passed))) : realNow());

// Python reads the time and the time zone from Date, so this gives it the sandbox's.
class FixedDate extends Date {
  constructor(...given) {
    super(given.length > 1 ? FixedDate.UTC(...given) : (given[0] ?? now()));
  }
  static now() {
    return now();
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

// A browser has no clock for the processor's time. Python polls every few microseconds, so most of
// a long gap between two polls is time in which a busy machine ran something else.
function countWork() {
  const gap = -polledAt + (polledAt = performance.now());
  return (worked += Math.max(Math.min(gap, 2), gap / 5));
}

/** The Machine of toolbox.py. `fates` says how earlier workers ended, by the call that they were in. */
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

  const shipped = FS.readdir("/");

  function empty(folder, kept = [".", ".."]) {
    for (const name of FS.readdir(folder).filter((one) => !kept.includes(one))) {
      const path = `${folder}/${name}`;
      if (FS.isDir(FS.lstat(path).mode)) {
        empty(path);
        FS.rmdir(path);
      } else FS.unlink(path);
    }
  }

  return {
    begin(key, megabytes, start) {
      if (Object.hasOwn(fates, key)) return fates[key];
      port.postMessage({ call: key });
      heapCeiling = Math.min(bytesInUse() + megabytes * 2 ** 20, MOST_HEAP);
      [clock, readClock] = [{ key, start, passed: 0 }, false];
      return "";
    },
    set_alarm(seconds) {
      [worked, polledAt, deadline] = [0, performance.now(), seconds * 1000];
      heardAt = polledAt;
    },
    set_clock(passed) {
      clock.passed = passed;
    },
    read_clock: () => readClock,
    end() {
      deadline = heapCeiling = Infinity;
      clock = null;
      port.postMessage({ call: null });
      return worked / 1000;
    },
    clean(home) {
      FS.chdir("/");
      empty("/", shipped);
      for (const folder of ["/tmp", home]) {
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
      if (deadline === Infinity) return 0;
      if (countWork() < deadline) {
        // The page ends a worker that falls silent: one that is stuck, or that ignores the alarm.
        if (clock && !clock.late && polledAt > heardAt + HEARTBEAT_MS) port.postMessage({ call: clock.key }), (heardAt = polledAt);
        return 0;
      }
      deadline = worked + ALARM_REPEAT_MS;
      if (clock && !clock.late) port.postMessage({ call: clock.key, late: (clock.late = true) });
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
