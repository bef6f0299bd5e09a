// Renders image previews with bounding boxes, and a card for each identification or verification result.
import { getFaceUrl } from "./api.js";
import { createElement, createFaceButton, formatDistance, getElement, pluralize } from "./dom.js";

const THRESHOLD_POSITION_PERCENT = 60; // Must equal the color stop of `.gauge` in style.css.

export function clearResults(status = "") {
  for (const id of ["results", "boxes"]) getElement(id).replaceChildren();
  getElement("status").textContent = status;
}

/** Shows images that the server decoded, because browsers do not support every format and EXIF orientation. */
export async function renderPreviews(previews) {
  for (const image of getElement("previews").children) URL.revokeObjectURL(image.src);
  const images = previews.map(({ blob }) => createElement("img", { src: URL.createObjectURL(blob), alt: "Your photo" }));
  getElement("previews").replaceChildren(...images);
  await Promise.allSettled(images.map((image) => image.decode()));
}

/** `imageSize` is the `[width, height]` in pixels that each result's `box` refers to. */
export function renderIdentification(model, results, imageSize, onSelectProbe, onSelectReference) {
  const cards = results.map((result, index) => {
    const probeButton = createFaceButton(result.cropUrl, "this face", "", () => onSelectProbe(result));
    const candidateButtons = result.candidates.map(({ row: faceIndex, name, distance }) =>
      createFaceButton(getFaceUrl(model, faceIndex), name, formatDistance(distance), () => onSelectReference(faceIndex)),
    );
    const grid = createElement("div", { className: "faces" }, probeButton, ...candidateButtons);
    const card = createCard(result, result.name ?? "Unknown", describeDecision(result), grid);
    if (results.length > 1) card.firstChild.dataset.number = index + 1;
    return card;
  });
  const boxes = results.flatMap((result, index) => (result.box ? [createBox(result, index + 1, imageSize, cards[index])] : []));
  const matchCount = results.filter((result) => result.name).length;
  getElement("status").textContent = `${pluralize(results.length, "face")}, ${matchCount} named`;
  getElement("results").replaceChildren(...cards);
  getElement("results").scrollTop = 0;
  getElement("boxes").replaceChildren(...boxes);
  updateLabelMode();
}

export function renderVerification({ same: isMatch, distance, threshold }) {
  const title = isMatch ? "Same person" : "Not shown to be one person";
  const description = `Their distance is ${formatDistance(distance)}, and a match needs ${formatDistance(threshold)} or less.`;
  const result = { status: isMatch ? "match" : "unknown", distance, threshold };
  getElement("status").textContent = "The main faces of two photos";
  getElement("results").replaceChildren(createCard(result, title, description));
}

function createCard({ status, distance, threshold }, title, description, ...children) {
  const marker = createElement("i");
  marker.style.left = `${Math.min((THRESHOLD_POSITION_PERCENT * distance) / (threshold || 1e-9), 100)}%`;
  const tickLabels = ["0: identical", `threshold ${formatDistance(threshold)}`, "farther"];
  return createElement(
    "article",
    { className: `result ${status}`, tabIndex: -1 },
    createElement("h3", {}, title),
    createElement("p", { className: "hint" }, description),
    createElement("div", { className: "gauge", ariaHidden: true }, marker),
    createElement("div", { className: "tick-labels", ariaHidden: true }, ...tickLabels.map((label) => createElement("span", {}, label))),
    ...children,
  );
}

function createBox(result, cardNumber, imageSize, card) {
  const name = result.name ?? "unknown";
  const box = createElement(
    "button",
    { className: `box ${result.status}`, tabIndex: -1, title: name, onclick: () => card.focus() },
    createElement("span", {}, name),
  );
  box.dataset.number = cardNumber;
  const [left, top, width, height] = result.box.map((value, index) => `${(100 * value) / imageSize[index % 2]}%`);
  Object.assign(box.style, { left, top, width, height });
  card.onpointerenter = card.onfocus = () => box.classList.add("highlighted");
  card.onpointerleave = card.onblur = () => box.classList.remove("highlighted");
  return box;
}

/** Labels the boxes with card numbers if any name would overlap another or overflow the page. */
function updateLabelMode() {
  const container = getElement("boxes");
  container.classList.remove("numbered");
  const labelRects = [...container.querySelectorAll("span")].map((label) => label.getBoundingClientRect());
  const overflowsPage = (rect) => rect.left < 0 || rect.right > document.body.clientWidth + document.body.offsetLeft;
  const overlapsEarlierLabel = (rect, index) => labelRects.slice(0, index).some((earlierRect) => hasOverlap(rect, earlierRect));
  container.classList.toggle("numbered", labelRects.some(overflowsPage) || labelRects.some(overlapsEarlierLabel));
}
addEventListener("resize", updateLabelMode);

const hasOverlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

function describeDecision({ status, distance, threshold, candidates }) {
  const [distanceText, thresholdText] = [formatDistance(distance), formatDistance(threshold)];
  if (status === "match") return `The distance, ${distanceText}, is within the threshold of ${thresholdText}. Smaller is closer.`;
  return (
    `${candidates[0].name} is nearest, at ${distanceText}, but a name needs ${thresholdText} or less. ` +
    "This is a stranger, or a known person in a photo unlike their others."
  );
}
