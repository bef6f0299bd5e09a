// The entry point: loads the model, polls for a new revision, and connects the panels.
import { buildPostOptions, fetchJson, getFaceUrl, sendRequest } from "./api.js";
import { createElement, getElement, pluralize, showError } from "./dom.js";
import { clearResults, renderIdentification, renderPreviews, renderVerification } from "./results.js";
import { renderMixer, renderReconstruction } from "./sliders.js";
import { FaceSpace } from "./space.js";
import { renderSubjects } from "./subjects.js";
import { addUploadListeners } from "./upload.js";
import { addWebcamListeners, closeWebcam, isWebcamActive } from "./webcam.js";

const POLL_INTERVAL_MS = 1000;
const HTTP_CONFLICT = 409; // The revision is stale. The next poll reloads the model and resubmits the images.
const MODEL_CONTENT_IDS = ["subjects", "subject-faces", "subject-caption", "map", "sliders", "original-caption", "reconstruction-caption"];

let model, space, selectFace;
let submittedImages = [];
// An asynchronous operation discards its result if its counter has been incremented since it started.
let latestQueryId = 0;
let latestSelectionId = 0;

async function loadModel() {
  const modelInfo = await fetchJson("model");
  const [faces, eigenfaceBuffer] = await Promise.all([
    fetchJson(`faces?revision=${modelInfo.revision}`),
    sendRequest(`eigenfaces?revision=${modelInfo.revision}`).then((response) => response.arrayBuffer()),
  ]);
  [model, space] = [modelInfo, new FaceSpace(eigenfaceBuffer, modelInfo.size)];
  const counts = `${pluralize(model.faces, "face")} of ${pluralize(faces.people.length, "person", "people")}`;
  getElement("summary").textContent = `${model.file}: ${counts}, ${model.method} method`;
  document.body.style.setProperty("--face-aspect-ratio", model.size.join(" / "));
  document.body.classList.remove("no-model");
  selectFace = renderSubjects(model, faces, (faceIndex, name) => reconstructFace(space.loadPixels(getFaceUrl(model, faceIndex)), name));
  renderMixer(space);
  selectFace(0);
}

/** Removes the model's names and faces from the page, because a subject may have been unenrolled. */
function unloadModel(summary) {
  model = null;
  latestQueryId++;
  latestSelectionId++;
  document.body.classList.add("no-model");
  getElement("summary").textContent = summary;
  for (const id of MODEL_CONTENT_IDS) getElement(id).replaceChildren();
  for (const canvas of document.querySelectorAll("canvas")) canvas.width = 0;
  clearResults();
}

async function reconstructFace(pixelsOrPromise, caption) {
  const selectionId = ++latestSelectionId;
  const pixels = await Promise.resolve(pixelsOrPromise).catch(() => null);
  if (pixels && selectionId === latestSelectionId) renderReconstruction(space, pixels, caption);
}

const reconstructProbe = (result) => reconstructFace(result.pixels, "your photo");

/** Identifies the faces in the blob `image`, and renders and returns the results. */
async function identifyFaces(image, imageSize) {
  const queryId = latestQueryId;
  const records = await fetchJson(`identify?top=4&crops=true&revision=${model.revision}`, buildPostOptions(image));
  if (queryId !== latestQueryId) return [];
  const results = records.filter((record) => record.distance !== null);
  for (const result of results) {
    result.pixels = Uint8Array.from(atob(result.crop), (character) => character.charCodeAt(0));
    result.cropUrl = space.drawPixels(createElement("canvas"), result.pixels).toDataURL();
  }
  renderIdentification(model, results, imageSize, reconstructProbe, selectFace);
  if (!results.length && !isWebcamActive()) showError("No face was found. Try a sharper photo, taken from the front.");
  return results;
}

async function fetchPreview(image) {
  const response = await sendRequest("preview", buildPostOptions(image));
  return { blob: await response.blob(), originalSize: response.headers.get("original-size").split("x").map(Number) };
}

const setBusy = (isBusy) => getElement("identify").setAttribute("aria-busy", isBusy);

function resetQuery(errorMessage = "") {
  submittedImages = [];
  latestQueryId++;
  clearResults();
  renderPreviews([]);
  showError(errorMessage);
  setBusy(false);
}

/** Runs identification on one image, or verification on two. */
async function submitImages(images) {
  closeWebcam();
  resetQuery();
  submittedImages = images;
  const queryId = latestQueryId;
  const isCurrent = () => queryId === latestQueryId;
  setBusy(true);
  clearResults("Looking…");
  try {
    const previews = await Promise.all(images.map(fetchPreview));
    if (isCurrent()) await renderPreviews(previews);
    if (!isCurrent() || !model) return;
    if (images.length === 2) {
      const result = await fetchJson(`verify?split=${images[0].size}`, buildPostOptions(new Blob(images)));
      if (isCurrent()) renderVerification(result);
    } else {
      const [primaryResult] = await identifyFaces(images[0], previews[0].originalSize);
      if (primaryResult) reconstructProbe(primaryResult);
    }
  } catch (error) {
    if (!isCurrent() || error.status === HTTP_CONFLICT) return;
    clearResults();
    showError(error.status ? `That could not be used: ${error.message}.` : `No answer: ${error.message}`);
  }
  if (isCurrent()) setBusy(false);
}

async function pollRevision() {
  try {
    if ((await fetchJson("revision")) !== model?.revision) {
      unloadModel("Loading the model…");
      await loadModel();
      if (submittedImages.length) submitImages(submittedImages);
    }
  } catch (error) {
    unloadModel(`The model could not be loaded: ${error.message}`);
  }
  setTimeout(pollRevision, POLL_INTERVAL_MS);
}

addUploadListeners(submitImages, resetQuery);
addWebcamListeners({
  onToggle: () => resetQuery(),
  onFrame: (frame, frameSize) => model && isWebcamActive() && identifyFaces(frame, frameSize).catch(() => clearResults()),
  onCapture: (image) => submitImages([image]),
});
pollRevision();
