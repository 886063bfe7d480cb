// The room's address, large enough to type or scan from the back row.
import { button, fill, h } from "../dom.js";

export default async function start(root, app) {
  const { addresses } = await app.request({ kind: "room" });
  if (!addresses?.length) return fill(root, h("p.muted", {}, "Only this machine can reach the playground, so there is no room to join."));
  const show = ([url, code]) => {
    const others = addresses.filter(([other]) => other !== url);
    fill(
      root,
      h(
        "div.room",
        {},
        h("p", {}, "Join the same network, then open"),
        h("p.address", {}, url),
        h("img", { src: code, alt: `QR code for ${url}` }),
        others.length > 0 &&
          h("div.buttons", {}, h("span.muted", {}, "If that fails, try"), others.map((other) => button(other[0], () => show(other)))),
      ),
    );
  };
  show(addresses[0]);
}
