// All of My work as one file, and adding work from elsewhere without replacing any.
import { fromBase64, toBase64 } from "../bytes.js";
import { uniqueId } from "../dom.js";
import { isDraft } from "../draft.js";
import { getFile, putFile } from "./files.js";
import { mergerOf } from "./merging.js";
import * as pieces from "./pieces.js";

const FORMAT = "react-playground-work";
const VERSION = 1;
const MOST_BYTES = 500e6;
const SHAPES = {
  scenario: ({ draft, pinned }) => isDraft(draft) && (!pinned || isDraft(pinned)),
  code: ({ draft }) => typeof draft === "string",
};

export async function backupText() {
  const withContent = async (piece) => {
    const bytes = piece.kind === "log" && (await getFile(piece.id));
    return bytes ? { ...piece, content: toBase64(bytes) } : piece;
  };
  return JSON.stringify({ format: FORMAT, version: VERSION, pieces: await Promise.all(pieces.all().map(withContent)) }, null, 1);
}

// With its quotes, since a link or a title may well say "react-playground-workshop".
export const isBackup = (bytes) => new TextDecoder().decode(bytes.subarray(0, 200)).includes(`"${FORMAT}"`);

/** Resolves with how many pieces were new here, or rejects with what is wrong with the file. */
export async function restore(file) {
  if (file.size > MOST_BYTES) throw new Error(`it is larger than the limit of ${MOST_BYTES / 1e6} MB`);
  const text = await file.text();
  const backup = pieces.attempt(() => JSON.parse(text));
  if (!backup && text.replaceAll("\0", "").includes(FORMAT)) throw new Error("it is cut off, damaged, or no longer in UTF-8");
  if (backup?.format !== FORMAT || !Array.isArray(backup.pieces)) throw new Error("it was not made by Save all. A scenario or a log goes into Open");
  if (backup.version !== VERSION) throw new Error("it is from a newer version of the playground");
  const files = backup.pieces.map((piece) => pieces.attempt(() => fromBase64(piece.content ?? "")));
  const damaged = backup.pieces.findIndex((piece, index) => !isSound(piece) || !files[index]);
  if (damaged >= 0) throw new Error(`piece ${damaged + 1} is damaged`);
  let added = 0;
  const withoutRoom = [];
  // A run of "Be the model" leads back to its script, which may get another id here. So scripts go first.
  const idsHere = new Map();
  const scriptsFirst = [...backup.pieces.entries()].sort(([, one], [, other]) => Boolean(one.value.from) - Boolean(other.value.from));
  for (const [index, { id, content, ...piece }] of scriptsFirst) {
    const { live, ...value } = piece.value;
    if (idsHere.has(value.from?.id)) value.from = { ...value.from, id: idsHere.get(value.from.id) };
    const { idHere, isNew } = adopt(String(id), { ...piece, value });
    idsHere.set(id, idHere);
    let keptAs = isNew && idHere;
    // A browser may clear a log's content and leave the piece that describes it.
    if (!keptAs && content && !(await getFile(idHere))) keptAs = idHere;
    if (keptAs && content && !(await putFile(keptAs, files[index]))) withoutRoom.push(piece.name);
    added += Boolean(keptAs);
  }
  if (withoutRoom.length) throw new Error(`it is restored, but this browser has no room to keep ${withoutRoom.join(", ")}. Hold on to the file`);
  return added;
}

export const isSound = (piece) =>
  pieces.isPiece(piece) && typeof (piece.name ?? "") === "string" && (SHAPES[piece.kind]?.(piece.value) ?? true);

/**
 * Add a piece beside any other of the same id, or into it where there can be only one.
 * Returns the id that it has here, and whether it is new.
 */
export function adopt(id, piece) {
  const here = pieces.get(id);
  const merge = here && mergerOf(id, piece);
  const value = merge ? merge(here.value, piece.value) : piece.value;
  const twin = here && twinOf(piece.kind, value);
  if (twin) return { idHere: twin.id, isNew: false };
  const idHere = here && !merge ? uniqueId() : id;
  pieces.put(idHere, { ...piece, value, revision: uniqueId() });
  return { idHere, isNew: true };
}

function twinOf(kind, value) {
  const text = withSortedKeys(value);
  return pieces.all().find((other) => other.kind === kind && withSortedKeys(other.value) === text);
}

// An editor that tidies a backup may put its keys in another order.
const withSortedKeys = (value) =>
  JSON.stringify(value, (_, each) =>
    each && typeof each === "object" && !Array.isArray(each) ? Object.fromEntries(Object.keys(each).sort().map((key) => [key, each[key]])) : each,
  );
