// The top of the tree, with its root on the left.

import { svg } from "../dom.js";
import { counted, real, whole } from "../format.js";
import { bottomAxis, chart, linearScale } from "./frame.js";

const LABEL_ROOM = 70;

/** A branch's halves, the larger first. */
function halves(branch) {
  return branch.children.toSorted((a, b) => b.rows - a.rows);
}

function ends(branch) {
  return branch.children.length > 0 ? halves(branch).flatMap(ends) : [branch];
}

function lowestMerge(branch) {
  return branch.children.length > 0
    ? Math.min(branch.height, ...branch.children.map(lowestMerge))
    : Infinity;
}

export function dendrogram(root, unit) {
  const leaves = ends(root);
  // The last merges are often close in height, so the axis covers only them.
  const lowest = lowestMerge(root);
  const floor = Math.max(0, lowest - (0.15 * (root.height - lowest) || lowest));
  const draw = (box) => {
    const x = linearScale([floor, root.height], [box.right, box.left]);
    const y = linearScale([-0.5, leaves.length], [box.top, box.bottom]);
    const shapes = [];
    const place = (branch) => {
      if (branch.children.length === 0) return [box.right, y(leaves.indexOf(branch))];
      const at = x(branch.height);
      const [[x1, y1], [x2, y2]] = halves(branch).map(place);
      const tip = svg("title", {}, `${counted(branch.rows, "row")} join at ${real(branch.height)}`);
      shapes.push(svg("path", { class: "curve", d: `M${x1} ${y1}H${at}V${y2}H${x2}` }, tip));
      return [at, (y1 + y2) / 2];
    };
    place(root);
    const labels = leaves.map((leaf, at) =>
      svg("text", { x: box.right + 6, y: y(at) }, whole(leaf.rows)),
    );
    return [shapes, labels, bottomAxis(box, x, `height (${unit})`)];
  };
  const label = `${leaves.length} branches join by a height of ${real(root.height)}`;
  const plot = chart(label, draw, { top: 0, left: 16, right: LABEL_ROOM });
  plot.classList.add("tall");
  return plot;
}
