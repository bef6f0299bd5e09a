// The slider panels: a face's reconstruction from k eigenfaces, and a linear combination of the leading ones.
import { createElement, getElement } from "./dom.js";

const DEFAULT_COMPONENT_COUNT = 20;
const MIXER_COMPONENT_COUNT = 6;

export function renderReconstruction(space, pixels, caption) {
  const coordinates = space.projectPixels(pixels);
  const slider = getElement("component-count");
  if (!slider.max) Object.assign(slider, { max: space.componentCount, value: DEFAULT_COMPONENT_COUNT });
  slider.max = space.componentCount;
  slider.oninput = () => {
    const k = slider.valueAsNumber;
    const reconstruction = space.reconstructPixels(coordinates.slice(0, k));
    const squaredError = reconstruction.reduce((sum, intensity, index) => sum + (intensity - pixels[index]) ** 2, 0);
    const rmsError = Math.sqrt(squaredError / pixels.length);
    space.drawPixels(getElement("reconstruction"), reconstruction);
    getElement("reconstruction-caption").textContent = `k = ${k}${k ? "" : " (the mean)"}, error ${rmsError.toFixed(1)} gray levels`;
  };
  slider.oninput();
  space.drawPixels(getElement("original"), pixels);
  getElement("original-caption").textContent = caption;
}

/** Renders one slider for each leading eigenface. Its value is in standard deviations. */
export function renderMixer(space) {
  const components = space.components.slice(0, MIXER_COMPONENT_COUNT);
  const sliders = components.map((_, index) =>
    createElement("input", { type: "range", min: -3, max: 3, step: 0.1, value: 0, ariaLabel: `Eigenface ${index + 1}`, oninput: drawCombination }),
  );
  const rows = components.map((component, index) => {
    const maxMagnitude = component.reduce((max, value) => Math.max(max, Math.abs(value)), 0);
    const thumbnail = space.drawPixels(createElement("canvas"), component.map((value) => 128 + (127 * value) / maxMagnitude));
    const variancePercent = Math.round((100 * space.variances[index]) / space.totalVariance);
    const varianceLabel = createElement("span", { title: "Share of the variance" }, `${variancePercent}%`);
    return createElement("label", { className: "slider" }, thumbnail, sliders[index], varianceLabel);
  });

  function drawCombination() {
    const coordinates = sliders.map((slider, index) => slider.valueAsNumber * Math.sqrt(space.variances[index]));
    space.drawPixels(getElement("combination"), space.reconstructPixels(coordinates));
  }

  getElement("sliders").replaceChildren(...rows);
  getElement("reset-sliders").onclick = () => {
    for (const slider of sliders) slider.value = 0;
    drawCombination();
  };
  drawCombination();
}
