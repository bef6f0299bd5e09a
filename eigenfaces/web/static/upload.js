// Image input from the file chooser, drag and drop, and the clipboard.
import { getElement } from "./dom.js";

const MAX_UPLOAD_BYTES = 40e6; // Must equal MAX_UPLOAD_BYTES in api.py.

/** Calls `onImages` with one blob to identify or two to verify, or `onError` with a message. */
export function addUploadListeners(onImages, onError) {
  const fileInput = getElement("file-input");
  let pendingImage = null; // The first image of a pair, until the second is chosen.

  async function handleFiles(files, isComparison = false) {
    if (!files.length) return;
    if (files.length > 2) return onError(`That is ${files.length} files. Give one photo to name its faces, or two to compare.`);
    const blobs = await Promise.all([...files].map(readIntoMemory)).catch((error) => onError(error.message));
    if (!blobs) return;
    const images = isComparison && pendingImage && blobs.length === 1 ? [pendingImage, ...blobs] : blobs;
    pendingImage = isComparison && images.length === 1 ? images[0] : null;
    getElement("compare-images").textContent = pendingImage ? "Choose the second photo" : "Compare two photos";
    onImages(images);
  }

  for (const id of ["choose-image", "compare-images"]) {
    getElement(id).onclick = () => {
      fileInput.onchange = async () => {
        await handleFiles(fileInput.files, id === "compare-images");
        fileInput.value = "";
      };
      fileInput.click();
    };
  }
  document.onpaste = (event) => handleFiles(event.clipboardData.files);
  document.ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  document.ondragleave = () => document.body.classList.remove("dragging");
  document.ondrop = (event) => {
    event.preventDefault();
    document.ondragleave();
    const directory = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).find((entry) => entry?.isDirectory);
    if (directory) onError(`${directory.name} is a folder. Drop one photo, or give the folder to \`eigenfaces identify\`.`);
    else handleFiles(event.dataTransfer.files);
  };
}

/** Copies `file`, because it is resubmitted when the model changes and may have been moved by then. */
async function readIntoMemory(file) {
  if (file.size > MAX_UPLOAD_BYTES) throw new Error(`${file.name} is too large: the limit is ${MAX_UPLOAD_BYTES / 1e6} MB.`);
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} cannot be read. It is a folder, or it has been moved or changed.`);
  });
  return new Blob([bytes]);
}
