// The histogram of word sizes.

import { svg } from "../dom.js";
import { counted, whole } from "../format.js";
import { bottomAxis, chart, leftAxis, linearScale } from "./frame.js";

function describe({ min, max, words }) {
  return `${counted(words, "word")} of ${min < max ? `${whole(min)} to ` : ""}${counted(max, "row")}`;
}

export function sizeHistogram(bins) {
  // The last bin may reach far further than the others, but it is drawn as wide as they are.
  const width = bins[0].max - bins[0].min + 1;
  const start = (at) => bins[0].min - 0.5 + at * width;
  const isTail = ({ min, max }) => max - min + 1 > width;
  const tallest = bins.reduce((best, bin) => (bin.words > best.words ? bin : best));
  const last = bins.at(-1);
  const title = `rows in a word${isTail(last) ? ` (last bar: up to ${whole(last.max)})` : ""}`;
  return chart(`A histogram whose tallest bar is ${describe(tallest)}`, (box) => {
    const x = linearScale([start(0), start(bins.length)], [box.left, box.right], { finest: 1 });
    const y = linearScale([0, tallest.words], [box.bottom, box.top], { finest: 1 });
    const room = x(start(1)) - x(start(0));
    const thickness = Math.min(0.86 * room, 64);
    const bar = (bin, at) => {
      const height = bin.words && Math.max(1.5, box.bottom - y(bin.words));
      const shape = {
        x: x(start(at)) + (room - thickness) / 2,
        y: box.bottom - height,
        width: thickness,
        height,
      };
      return svg(
        "rect",
        { class: isTail(bin) ? "bar tail" : "bar", ...shape },
        svg("title", {}, describe(bin)),
      );
    };
    return [leftAxis(box, y, "words"), bins.map(bar), bottomAxis(box, x, title)];
  });
}
