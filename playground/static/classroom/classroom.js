// This tab's part in a class, as app.classroom.
import { isEmbedded } from "../my-work/pieces.js";
import { Learner } from "./learner.js";
import { isTeacher, Teacher } from "./teacher.js";

/** Null where the host has no board, and in a page that is embedded in another. */
export function joinClass(app) {
  if (!app.setup.board || isEmbedded) return null;
  return isTeacher() ? new Teacher(app) : new Learner(app);
}
