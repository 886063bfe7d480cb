// "Cost": the size of each step's prompt, and the running total.
import { count, fill, h } from "../dom.js";

const [WIDTH, HEIGHT, LEFT, BOTTOM, TOP] = [360, 240, 58, 34, 10];

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export class CostPane {
  element = h("div.cost.scroll", { tabindex: 0, role: "region", "aria-label": "Cost of the run" });

  render(view, place, hideAhead) {
    const steps = hideAhead ? view.steps.slice(0, place.step + 1) : view.steps;
    if (view.steps.some((step) => step.tokens)) return fill(this.element, loggedTokens(steps, place.step));
    const [sizes, unlimited] = [0, 1].map((which) => steps.map((step) => step.size[which]));
    const limited = sizes.some((size, index) => size !== unlimited[index]);
    const [totals, unlimitedTotals] = [sizes, unlimited].map(runningTotals);
    const amount = (characters) =>
      `${count(characters, "character")}, about ${count(Math.round(characters / view.charactersPerToken), "token")}`;
    const figure = (title, values, without) =>
      h(
        "figure",
        {},
        h("figcaption", {}, h("b", {}, title), amount(values[place.step])),
        chart(`${title}, for each step`, values, limited ? without : [], place.step),
        limited && h("p.muted", {}, `Dashed, with nothing cut or left out: ${amount(without[place.step])}`),
      );
    fill(
      this.element,
      h(
        "div.figures",
        {},
        figure(`Prompt at step ${place.step + 1}`, sizes, unlimited),
        figure(`Total sent by step ${place.step + 1}`, totals, unlimitedTotals),
      ),
      h(
        "p.muted",
        {},
        "Every step sends the earlier ones again, so the total grows with the square of the steps. ",
        view.logged && "The log has no token counts. ",
        `Tokens are an estimate, at ${view.charactersPerToken} characters each.`,
      ),
    );
  }
}

/** The log's own counts. A step that it does not count is unknown, and is not estimated. */
function loggedTokens(steps, current) {
  const [inputs, outputs] = [0, 1].map((which) => steps.map((step) => step.tokens?.[which] ?? 0));
  const [totalIn, totalOut] = [inputs, outputs].map(runningTotals);
  const uncounted = steps.slice(0, current + 1).filter((step) => step.pieces.length && !step.tokens).length;
  const amount = (input, output) => `${count(input, "input token")}, ${count(output, "output token")}`;
  const figure = (title, words, values) =>
    h("figure", {}, h("figcaption", {}, h("b", {}, title), words), chart(`${title}, for each step`, values, [], current, "input tokens"));
  return [
    h(
      "div.figures",
      {},
      figure(`Step ${current + 1}`, steps[current].tokens ? amount(...steps[current].tokens) : "Unknown: the log does not count it", inputs),
      figure(`Total by step ${current + 1}`, `${uncounted ? "At least " : ""}${amount(totalIn[current], totalOut[current])}`, totalIn),
    ),
    h("p.muted", {}, "These are the log's own counts, and an edit does not change them.", uncounted > 0 && ` It has none for ${count(uncounted, "step")} so far.`),
  ];
}

function runningTotals(values) {
  let total = 0;
  return values.map((value) => (total += value));
}

function chart(label, values, dashed, current, unit = "characters") {
  const most = Math.max(1, ...values, ...dashed);
  const width = (WIDTH - LEFT) / values.length;
  const x = (index) => LEFT + index * width;
  const y = (value) => TOP + (1 - value / most) * (HEIGHT - BOTTOM - TOP);
  const bar = (value, index) => `M${x(index) + width * 0.1} ${y(0)}V${y(value)}h${width * 0.8}V${y(0)}z`;
  // Thin bars blur together anyway, and one outline of them all is far quicker to paint.
  const outline = () => `M${LEFT} ${y(0)}${values.map((value) => `V${y(value)}h${width}`).join("")}V${y(0)}z`;
  const text = (content, left, top, anchor) => svg("text", { x: left, y: top, "text-anchor": anchor }, content);
  const compact = (value) => value.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });
  const numbered = values.length <= 12 ? [...values.keys()] : [0, values.length - 1];
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH + 14} ${HEIGHT}`, role: "img", "aria-label": label },
    ...[0, Math.round(most / 2), most].flatMap((value) => [
      svg("path", { class: "grid", d: `M${LEFT} ${y(value)}H${WIDTH}` }),
      text(compact(value), LEFT - 6, y(value) + 4, "end"),
    ]),
    svg("path", { class: "bars", d: width < 2 ? outline() : values.map(bar).join("") }),
    svg("path", { class: "bars current", d: bar(values[current], current) }),
    svg("polyline", { class: "dashed", points: dashed.map((v, i) => `${x(i + 0.5)},${y(v)}`).join(" ") }),
    ...numbered.map((index) => text(index + 1, x(index + 0.5), y(0) + 15, "middle")),
    text("step", (LEFT + WIDTH) / 2, HEIGHT - 2, "middle"),
    svg("text", { transform: `translate(11 ${y(most / 2)}) rotate(-90)`, "text-anchor": "middle" }, unit),
  );
}
