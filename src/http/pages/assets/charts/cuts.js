// Words against threshold, with a point to pick by pointer or by slider.

import { html, svg } from "../dom.js";
import { counted, heightUnit, real, whole } from "../format.js";
import { bottomAxis, chart, leftAxis, linearScale, logScale } from "./frame.js";

/** A threshold can be picked in each of this many parts of the axis. */
const AXIS_PARTS = 200;

function indexOfLeast(values) {
  return values.indexOf(Math.min(...values));
}

/** Ward's heights span several powers of ten, and so do those of rows with outliers. */
function thresholdScale(cuts, range) {
  const [lowest, middle, highest] = [1, cuts.length >> 1, -1].map((at) => cuts.at(at).threshold);
  if (highest < 6 * middle) return linearScale([0, highest], range);
  const scale = logScale([lowest / 2, highest], range);
  return Object.assign((value) => scale(Math.max(value, lowest / 2)), scale);
}

/**
 * The thresholds that can be picked, each giving from `fewestWords` to `words` words. They are the
 * overview's cuts, and more in the gaps between those, where the curve is nearly flat.
 */
function stopsOf(cuts) {
  const axis = thresholdScale(cuts, [0, AXIS_PARTS]);
  const evenlySpaced = Array.from({ length: AXIS_PARTS }, (_, part) =>
    Number(axis.valueAt(part).toPrecision(3)),
  );
  return cuts.flatMap((cut, at) => {
    const next = cuts[at + 1] ?? cut;
    const isInGap = (threshold) =>
      axis(cut.threshold) + 1 < axis(threshold) && axis(threshold) < axis(next.threshold) - 1;
    const between = [...new Set(evenlySpaced.filter(isInGap))];
    return [
      { ...cut, fewestWords: cut.words },
      ...between.map((threshold) => ({ threshold, words: cut.words, fewestWords: next.words + 1 })),
    ];
  });
}

/** Under `min_size` the word count is not monotonic, so it is known only at the overview's own cuts. */
function listMinSizeStops(cuts) {
  return cuts.map(({ threshold, words_with_min_size: words }) => ({
    threshold,
    words,
    fewestWords: words,
  }));
}

/** Returns the index of the stop at the vocabulary's own threshold, or else nearest to its word count. */
function findInitialStop(stops, { words, options: { threshold } }) {
  const getDistance = (stop) =>
    threshold == null ? Math.log(stop.words / words) : stop.threshold - threshold;
  return indexOfLeast(stops.map((stop) => Math.abs(getDistance(stop))));
}

function describe({ threshold, words, fewestWords }, minSize) {
  const from = fewestWords < words ? `${whole(fewestWords)} to ` : "";
  const condition = minSize > 1 ? ` with min_size=${minSize}` : "";
  return `Threshold ${real(threshold)} gives ${from}${counted(words, "word")}${condition}`;
}

/** The picker, which starts at the cut of `vocabulary`, and a function that gives the picked cut. */
export function cutPicker(cuts, vocabulary) {
  const minSize = vocabulary.options.min_size;
  const unit = heightUnit(vocabulary.options);
  const stops = minSize > 1 ? listMinSizeStops(cuts) : stopsOf(cuts);
  const first = findInitialStop(stops, vocabulary);
  const readout = html("output");
  const marker = svg("circle", { class: "marker", r: 6 });
  const slider = html("input", {
    type: "range",
    max: stops.length - 1,
    value: first,
    "aria-label": "Threshold",
  });
  const picked = () => stops[slider.value];
  let places = [];
  const update = () => {
    readout.value = describe(picked(), minSize);
    slider.setAttribute("aria-valuetext", readout.value);
    marker.setAttribute("transform", `translate(${places[slider.value]})`);
  };
  const plot = chart("The number of words at each threshold", (box) => {
    const x = thresholdScale(cuts, [box.left, box.right]);
    const y = logScale([1, Math.max(1, ...stops.map((stop) => stop.words))], [box.bottom, box.top]);
    places = stops.map((stop) => [x(stop.threshold), y(Math.max(1, stop.words))]);
    update();
    const curve = svg("polyline", { class: "curve", points: places.join(" ") });
    return [leftAxis(box, y, "words"), bottomAxis(box, x, `threshold (${unit})`), curve, marker];
  });
  const point = (event) => {
    const pointer = event.clientX - plot.getBoundingClientRect().left;
    slider.value = indexOfLeast(places.map(([x]) => Math.abs(x - pointer)));
    update();
  };
  plot.classList.add("pickable");
  plot.addEventListener("click", point);
  plot.addEventListener(
    "pointermove",
    (event) => event.buttons && event.pointerType === "mouse" && point(event),
  );
  slider.addEventListener("input", update);
  return [[plot, html("div", { class: "picker" }, slider, readout)], picked];
}
