// Who this browser is in a class: {id, name, told, answered, began}. All its tabs share it.
import { uniqueId } from "../dom.js";
import { attempt } from "../my-work/pieces.js";

// Not in My work: everybody who restored one backup would become the same learner.
const STORED = "react-playground/learner";
// Names that a teacher can read aloud. The number keeps a class of 300 apart.
const COLOURS = "Amber Azure Bronze Coral Crimson Golden Green Indigo Ivory Jade Lilac Mint Olive Ruby Silver Teal".split(" ");
const ANIMALS = "Badger Crane Dolphin Falcon Finch Fox Gecko Hare Heron Koala Lynx Marten Otter Owl Panda Puffin Raven Robin Seal Wren".split(" ");
let unsaved = {};

const stored = () => ({ ...attempt(() => JSON.parse(localStorage.getItem(STORED))), ...unsaved });
const below = (number) => Math.floor(Math.random() * number);
const randomName = () => `${COLOURS[below(COLOURS.length)]} ${ANIMALS[below(ANIMALS.length)]} ${10 + below(90)}`;

export function identity() {
  if (!stored().id) remember({ id: uniqueId() + uniqueId(), name: randomName() });
  return stored();
}

export function remember(keys) {
  const all = { ...stored(), ...keys };
  unsaved = attempt(() => (localStorage.setItem(STORED, JSON.stringify(all)), {})) ?? all;
}

export const onIdentityChange = (listener) => addEventListener("storage", ({ key }) => key === STORED && listener());
