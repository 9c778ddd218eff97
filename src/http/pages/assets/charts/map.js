// The words as dots in a plane.

import { svg } from "../dom.js";
import { counted } from "../format.js";
import { chart, linearScale } from "./frame.js";

const PADDING = 12;

function extent(values) {
  return [Math.min(...values), Math.max(...values)];
}

export function wordMap(points) {
  const spans = ["x", "y"].map((axis) => extent(points.map((point) => point[axis])));
  const meanRows = points.reduce((sum, point) => sum + (point.rows ?? 1), 0) / points.length;
  const usualRadius = Math.min(6, Math.max(1.8, 70 / Math.sqrt(points.length)));
  const draw = (box) => {
    const x = linearScale(spans[0], [box.left, box.right]);
    const y = linearScale(spans[1], [box.bottom, box.top]);
    return points.map((point) => {
      const r = Math.min(
        PADDING,
        Math.max(1.2, usualRadius * Math.sqrt((point.rows ?? 1) / meanRows)),
      );
      const tip = `Word ${point.word}${point.rows == null ? "" : `: ${counted(point.rows, "row")}`}`;
      return svg(
        "circle",
        { class: "dot", cx: x(point.x), cy: y(point.y), r },
        svg("title", {}, tip),
      );
    });
  };
  const margins = { top: PADDING, right: PADDING, bottom: PADDING, left: PADDING };
  const plot = chart(`A map of ${counted(points.length, "word")}`, draw, margins);
  plot.classList.add("tall", "framed");
  return plot;
}
