// Tool code shares its worker with the engine, so a stranger's could read what an earlier message
// left behind, or lie in wait for a later one. This says when a message needs a fresh worker.

const CODE_KEYS = ["tools", "check", "source"];
// These hold none of the visitor's work.
const PUBLIC = ["link", "example"];

export function* codeIn(data) {
  for (const [key, value] of Object.entries(data ?? {})) {
    if (typeof value === "object") yield* codeIn(value);
    else if (CODE_KEYS.includes(key) && value?.trim?.()) yield value;
  }
}

/** What a message is about, if that is the piece on the desk. It has to be asked at once. */
export function pieceOf(message, store) {
  if (!store || (message.draft ?? message.source) !== store.draft) return null;
  return { id: store.id, foreign: store.foreign, edited: store.edited };
}

export class Strangers {
  // Code that came with the site, or that the visitor typed on this visit.
  #known = new Set();
  // What the worker has been sent: a stranger's code, the piece that it is in, and any work at all.
  #seen = {};

  know(data) {
    for (const code of codeIn(data)) this.#known.add(code);
  }

  /** Whether the worker has to be replaced before it is sent this message. */
  mustPart(message, piece) {
    if (piece && !piece.foreign) this.know(message);
    // The Prompt page reads the open scenario's tools, and does not run them.
    const toRun = message.kind === "prompt" ? { ...message, draft: null } : message;
    const foreign = [...codeIn(toRun)].filter((code) => !this.#known.has(code));
    const before = this.#seen;
    const samePiece = piece && piece.id === before.piece;
    const sameCode = foreign.length > 0 && foreign.every((code) => before.foreign?.includes(code));
    const part = !samePiece && !sameCode && Boolean(before.foreign || (foreign.length && before.work));
    const seen = (this.#seen = part ? {} : before);
    const asShipped = piece && !piece.foreign && !piece.edited;
    if (!PUBLIC.includes(message.kind) && !asShipped) {
      // The piece counts only while the worker has held no other work.
      seen.piece = !seen.work || samePiece || sameCode ? (piece?.id ?? seen.piece) : undefined;
      seen.work = true;
    }
    if (foreign.length) seen.foreign = foreign;
    return part;
  }
}
