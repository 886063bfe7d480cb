import { toBase64 } from "../bytes.js";

// Small enough that sending one again, on bad Wi-Fi, costs little.
const PART_BYTES = 256 * 1024;
// On a fast connection the round trips are most of the time, so parts grow while each is this quick.
const QUICK_MS = 100;
const LARGEST_PART_BYTES = 8 * PART_BYTES;

/**
 * Ask the engine about a file, {id, bytes}. The file is sent only if the engine lacks it.
 * The engine holds one file, so `signal` must end this before another is sent. The answer is then {}.
 */
export async function askAbout(app, { id: file, bytes }, message, signal, onProgress = () => {}) {
  while (!signal.aborted) {
    let answer = await app.request({ ...message, file });
    if (signal.aborted) break;
    if (!answer.needsUpload) return answer;
    let [offset, length] = [0, PART_BYTES];
    do {
      onProgress(offset / (bytes.length || 1));
      const [data, sent] = [toBase64(bytes.subarray(offset, offset + length)), performance.now()];
      answer = await app.request({ kind: "upload", file, size: bytes.length, offset, data });
      if (answer.error) return answer;
      offset += length;
      length = performance.now() - sent < QUICK_MS ? Math.min(2 * length, LARGEST_PART_BYTES) : PART_BYTES;
    } while (!signal.aborted && !answer.needsUpload && offset < bytes.length);
  }
  return {};
}
