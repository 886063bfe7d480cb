// The content of imported logs, which is too large to keep with the pieces that describe them.

let opened;

function database() {
  const request = indexedDB.open("react-playground", 1);
  request.onupgradeneeded = () => request.result.createObjectStore("files");
  return new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: reject }));
}

async function transact(mode, action) {
  const transaction = (await (opened ??= database())).transaction("files", mode);
  const request = action(transaction.objectStore("files"));
  return new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: () => resolve(request.result), onabort: reject }));
}

// What the browser would not keep stays here, so that it can still be opened and saved.
const unsaved = new Map();

/** Resolves to false if the browser would not keep it. */
export async function putFile(id, bytes) {
  unsaved.set(id, bytes);
  return transact("readwrite", (files) => files.put(bytes, id)).then(() => unsaved.delete(id), () => false);
}

export const getFile = async (id) => unsaved.get(id) ?? transact("readonly", (files) => files.get(id)).catch(() => undefined);

export const removeFile = (id) => (unsaved.delete(id), transact("readwrite", (files) => files.delete(id)).catch(() => {}));
