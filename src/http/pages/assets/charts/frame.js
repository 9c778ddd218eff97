// What the charts share: scales, axes, and drawing again at every new width.

import { html, svg } from "../dom.js";
import { brief, real } from "../format.js";

const MARGIN = { top: 10, right: 14, bottom: 40, left: 52 };

/** About `count` round values from `low` to `high`, at least `finest` apart. */
function roundValues(low, high, count, finest) {
  const rough = (high - low) / count || 1;
  const steps = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(rough)));
  const step = Math.max(
    finest,
    steps.find((step) => step >= rough),
  );
  const first = Math.ceil(low / step);
  return Array.from(
    { length: Math.floor(high / step) - first + 1 },
    (_, at) => (first + at) * step + 0,
  );
}

/** A function from values to pixels, with `ticks(pixelsApart)` and its inverse, `valueAt`. */
export function linearScale([low, high], [start, end], { finest = 0 } = {}) {
  const place = (value) =>
    start + (end - start) * (high > low ? (value - low) / (high - low) : 0.5);
  place.valueAt = (pixel) => low + ((high - low) * (pixel - start)) / (end - start);
  place.ticks = (apart) => roundValues(low, high, Math.abs(end - start) / apart, finest);
  return place;
}

export function logScale(domain, range) {
  const exponents = linearScale(domain.map(Math.log10), range, { finest: 1 });
  const place = (value) => exponents(Math.log10(value));
  place.valueAt = (pixel) => 10 ** exponents.valueAt(pixel);
  place.ticks = (apart) => exponents.ticks(apart).map((exponent) => 10 ** exponent);
  return place;
}

function tickLabels(ticks) {
  const areThousands =
    ticks.at(-1) >= 1e4 && ticks.every((tick) => tick < 1e15 && real(tick, 2) === real(tick));
  return ticks.map((tick) => [tick, areThousands && tick >= 1 ? brief(tick) : real(tick)]);
}

export function bottomAxis({ left, right, bottom }, x, title) {
  const label = (text, at, drop) =>
    svg("text", { x: at, y: bottom + drop, class: "centred" }, text);
  const tick = ([value, text]) => [
    svg("path", { class: "axis", d: `M${x(value)} ${bottom}v4` }),
    label(text, x(value), 13),
  ];
  const line = svg("path", { class: "axis", d: `M${left} ${bottom}H${right}` });
  return [line, tickLabels(x.ticks(50)).map(tick), label(title, (left + right) / 2, 31)];
}

export function leftAxis({ left, right, top, bottom }, y, title) {
  const tick = ([value, text]) => [
    svg("path", { class: "gridline", d: `M${left} ${y(value)}H${right}` }),
    svg("text", { x: left - 6, y: y(value), class: "ending" }, text),
  ];
  const transform = `translate(7 ${(top + bottom) / 2}) rotate(-90)`;
  return [tickLabels(y.ticks(26)).map(tick), svg("text", { class: "centred", transform }, title)];
}

/** An element that holds what `draw(box)` makes for the room that it has. */
export function chart(label, draw, margins = {}) {
  const margin = { ...MARGIN, ...margins };
  const holder = html("div", { class: "chart" });
  new ResizeObserver(
    ([
      {
        contentRect: { width, height },
      },
    ]) => {
      if (width === 0) return;
      const box = { ...margin, right: width - margin.right, bottom: height - margin.bottom };
      holder.replaceChildren(
        svg("svg", { width, height, role: "img", "aria-label": label }, draw(box)),
      );
    },
  ).observe(holder);
  return holder;
}
