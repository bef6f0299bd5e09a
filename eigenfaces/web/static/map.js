// A scatter plot of the faces on the first two eigenfaces, with the selected subject highlighted.
import { fetchJson, getFaceUrl } from "./api.js";
import { getElement, pluralize } from "./dom.js";

const [WIDTH, HEIGHT, MARGIN] = [500, 400, 36]; // In the units of the SVG's viewBox.
const HIT_RADIUS = 7;
const LATERAL_DISTANCE_WEIGHT = 3;
const KEY_DIRECTIONS = { ArrowRight: [1, 0], ArrowLeft: [-1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Plots `points`, the API's `{row, name, at}` records, and returns a function that highlights a face. */
export function renderMap(model, points, onSelect) {
  const svg = getElement("map");
  const transformPoint = fitViewTransform(points.map((point) => point.at));
  const createMarker = ({ row, name, at }) => ({ faceIndex: row, name, ...transformPoint(at) });
  const baseMarkers = points.map(createMarker);
  const highlightLayer = createSvgElement("g", {});
  const thumbnail = createSvgElement("image", { width: 54, height: 66 });
  let highlightedMarkers = [];
  let highlightedName = null;
  let selectedIndex = 0;
  const getAllMarkers = () => [...highlightedMarkers, ...baseMarkers];
  const findSelectedMarker = () => getAllMarkers().find((marker) => marker.faceIndex === selectedIndex) ?? getAllMarkers()[0];

  svg.replaceChildren(
    createSvgElement("text", { x: WIDTH - 10, y: HEIGHT - 10, "text-anchor": "end" }, "eigenface 1 →"),
    createSvgElement("text", { x: 10, y: 20 }, "↑ eigenface 2"),
    ...baseMarkers.map((marker) => createCircle(marker, { r: 4 })),
    highlightLayer,
    thumbnail,
  );
  const omittedCount = model.faces - points.length;
  getElement("map-note").textContent = omittedCount ? `${pluralize(omittedCount, "face is", "faces are")} shown only when their person is chosen.` : "";

  svg.onclick = ({ clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    const getDistance = ({ cx, cy }) => Math.hypot(cx - x, cy - y);
    // Highlighted markers are drawn on top, so they take precedence in the hit test.
    const hitMarkers = highlightedMarkers.filter((marker) => getDistance(marker) <= HIT_RADIUS);
    onSelect(findMinimum(hitMarkers.length ? hitMarkers : getAllMarkers(), getDistance).faceIndex);
  };
  svg.onkeydown = (event) => {
    if (!KEY_DIRECTIONS[event.key]) return;
    event.preventDefault();
    const [dx, dy] = KEY_DIRECTIONS[event.key];
    const origin = findSelectedMarker();
    const getForwardDistance = ({ cx, cy }) => (cx - origin.cx) * dx + (cy - origin.cy) * dy;
    const getLateralDistance = ({ cx, cy }) => Math.abs((cx - origin.cx) * dy - (cy - origin.cy) * dx);
    // A face's highlighted and base markers can differ by a rounding error, so exclude the selected face by index.
    const candidates = getAllMarkers().filter((marker) => marker.faceIndex !== origin.faceIndex && getForwardDistance(marker) > 0);
    const nextMarker = findMinimum(candidates, (marker) => getForwardDistance(marker) + LATERAL_DISTANCE_WEIGHT * getLateralDistance(marker));
    if (nextMarker) onSelect(nextMarker.faceIndex);
  };

  return async function highlightFace(faceIndex, name) {
    selectedIndex = faceIndex;
    if (name !== highlightedName) {
      const subjectPoints = await fetchJson(`faces/${faceIndex}/map?revision=${model.revision}`).catch(() => null);
      if (!subjectPoints || faceIndex !== selectedIndex) return;
      [highlightedMarkers, highlightedName] = [subjectPoints.map(createMarker), name];
      highlightLayer.replaceChildren(...highlightedMarkers.map((marker) => createCircle(marker, { r: 6, class: "highlighted" })));
    }
    const { cx, cy } = findSelectedMarker();
    thumbnail.setAttribute("href", getFaceUrl(model, faceIndex));
    thumbnail.setAttribute("x", Math.min(cx + 7, WIDTH - 56));
    thumbnail.setAttribute("y", cy < 72 ? cy + 7 : cy - 70);
  };
}

const findMinimum = (items, getCost) => items.reduce((best, item) => (getCost(item) < getCost(best) ? item : best), items[0]);

/** Returns a function that maps the bounding box of `coordinates` to the view, and clamps outliers to its margin. */
function fitViewTransform(coordinates) {
  function createScale(axis, start, end) {
    const values = coordinates.map((point) => point[axis]);
    const [min, max] = [Math.min(...values), Math.max(...values)];
    const normalizeValue = (value) => (max > min ? (value - min) / (max - min) : 0.5);
    return (value) => start + (end - start) * Math.min(Math.max(normalizeValue(value), -0.06), 1.06);
  }
  const [scaleX, scaleY] = [createScale(0, MARGIN, WIDTH - MARGIN), createScale(1, HEIGHT - MARGIN, MARGIN)];
  return ([x, y]) => ({ cx: scaleX(x), cy: scaleY(y) });
}

function createCircle({ name, cx, cy }, attributes) {
  return createSvgElement("circle", { cx, cy, ...attributes }, createSvgElement("title", {}, name));
}

function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS(getElement("map").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
