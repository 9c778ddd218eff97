// Two photos, the lines between their inliers, and the query's outline on the match.

import { html, svg } from "../dom.js";

/** The length of the side that the photos share, and the gap between them. */
const SIDE = 400;
const GAP = 12;
/** More would hide the photos. */
const MAX_LINES = 60;
/** Stored positions are quantised, and may lie slightly outside the picture. */
const BOUNDS_MARGIN = 1.02;
const NARROW = matchMedia("(width < 40rem)");

/** For an image without a picture: a frame that holds the x and y that are `at` and after it. */
function frameAround(points, at) {
  const [width, height] = [at, at + 1].map((axis) =>
    points.reduce((most, point) => Math.max(most, point[axis]), 1),
  );
  return points.length > 0 ? { width, height } : { width: 4, height: 3 };
}

function photo({ url, width, height }, { x, y, scale }, ...overlay) {
  const size = { width, height };
  const content = url
    ? svg("image", { href: url, preserveAspectRatio: "none", ...size })
    : svg("rect", size);
  const place = { x, y, width: width * scale, height: height * scale };
  return svg("svg", { ...place, viewBox: `0 0 ${width} ${height}` }, content, overlay);
}

function outline({ width, height }, transform) {
  const corners = [
    [0, 0],
    [width, 0],
    [width, height],
    [0, height],
  ];
  const points = corners.map(([x, y]) => transform.map(([a, b, c]) => a * x + b * y + c));
  return svg("polygon", { class: "outline", points: points.join(" ") });
}

/** Drops a picture that does not contain the points at `index`, since its coordinates are not theirs. */
function checkBounds(picture, points, index) {
  const { url, width, height } = picture;
  const isOutside = (point) =>
    point[index] > width * BOUNDS_MARGIN || point[index + 1] > height * BOUNDS_MARGIN;
  return url && points.some(isOutside)
    ? { reason: "its picture does not fit the features' positions" }
    : picture;
}

/** `sides` are the query and the match, each a `name` and a `picture`. */
export function pairFigure(sides, { points = [], transform, verified }, caption) {
  const pictures = sides.map(({ picture }, side) => checkBounds(picture, points, 2 * side));
  const [query, match] = pictures.map((picture, side) =>
    picture.url ? picture : frameAround(points, 2 * side),
  );
  const hasOutline = verified && query.url != null;
  const isStacked = NARROW.matches;
  const [shared, along] = isStacked ? ["width", "height"] : ["height", "width"];
  const [first, second] = [query, match].map((picture) => SIDE / picture[shared]);
  const start = query[along] * first + GAP;
  const length = start + match[along] * second;
  const from = { x: 0, y: 0, scale: first };
  const to = { x: isStacked ? 0 : start, y: isStacked ? start : 0, scale: second };

  const step = Math.ceil(points.length / MAX_LINES);
  const line = ([x, y, u, v]) =>
    svg("line", {
      x1: x * from.scale,
      y1: y * from.scale,
      x2: to.x + u * to.scale,
      y2: to.y + v * to.scale,
    });
  const lines = points.filter((_, at) => at % step === 0).map(line);
  const viewBox = isStacked ? `0 0 ${SIDE} ${length}` : `0 0 ${length} ${SIDE}`;
  const notes = [
    caption,
    step > 1 && ` ${lines.length} of them are drawn.`,
    !verified && " So few may agree by chance.",
    hasOutline && " The outline is the query's place in the match.",
    pictures.map(
      ({ reason }, side) => reason && ` ${sides[side].name} is not shown, because ${reason}.`,
    ),
  ];
  return html(
    "figure",
    { class: "pair" },
    svg(
      "svg",
      { viewBox, role: "img", "aria-label": caption },
      photo(query, from),
      photo(match, to, hasOutline && outline(query, transform)),
      lines,
    ),
    html("figcaption", { class: "hint" }, notes),
  );
}
