import { toBase64 } from "../bytes.js";

// Small enough that sending one again, on bad Wi-Fi, costs little.
const PART_BYTES = 256 * 1024;

/**
 * Ask the engine about a file, {id, bytes}. The file is sent only if the engine lacks it.
 * The engine holds one file, so `signal` must end this before another is sent. The answer is then {}.
 */
export async function askAbout(app, { id: file, bytes }, message, signal, onProgress = () => {}) {
  while (!signal.aborted) {
    let answer = await app.request({ ...message, file });
    if (signal.aborted) break;
    if (!answer.needsUpload) return answer;
    let offset = 0;
    do {
      onProgress(offset / (bytes.length || 1));
      const data = toBase64(bytes.subarray(offset, offset + PART_BYTES));
      answer = await app.request({ kind: "upload", file, size: bytes.length, offset, data });
      if (answer.error) return answer;
    } while (!signal.aborted && !answer.needsUpload && (offset += PART_BYTES) < bytes.length);
  }
  return {};
}
