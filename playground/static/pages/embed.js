// The header of the Playground when it is in another page's frame.
import { fill, h, setText } from "../dom.js";
import { nameOf } from "../draft.js";

export function fillEmbedHeader(app, bench) {
  const title = h("b");
  const link = h("a", { href: app.base + location.hash, target: "_blank", rel: "noopener" }, "Open the full playground");
  fill(app.toolbar, title, link);
  bench.onRefresh = async () => {
    const { draft } = bench.store;
    setText(title, nameOf(draft));
    await bench.channel.settle();
    if (draft !== bench.store.draft) return;
    // Nothing is kept here, so the link is how the reader's edits go with them.
    const { fragment } = await bench.ask("share");
    if (fragment) link.href = app.base + fragment;
  };
}
