// Webcam input: a stream of frames for live identification, and still capture.
import { getElement, showError } from "./dom.js";

const FRAME_DELAY_MS = 150;
const ERROR_MESSAGES = {
  NotAllowedError: "The webcam is blocked for this page. Allow it under the icon beside the address, and try again.",
  NotFoundError: "No webcam was found. Connect one, and try again.",
  NotReadableError: "The webcam is busy or broken. Close other programs that use it, and try again.",
};

export const isWebcamActive = () => Boolean(getElement("webcam-video").srcObject);

export function closeWebcam() {
  setStream(null);
}

/**
 * Calls `onToggle` when the user starts or stops the webcam, and `onCapture` with a still image.
 * `onFrame` receives a JPEG blob and its `[width, height]`, and is awaited before the next frame.
 */
export function addWebcamListeners({ onToggle, onFrame, onCapture }) {
  const [video, button] = [getElement("webcam-video"), getElement("webcam-button")];

  async function streamFrames() {
    const stream = await navigator.mediaDevices.getUserMedia({ video: true });
    setStream(stream);
    onToggle();
    stream.getVideoTracks()[0].onended = () => {
      closeWebcam();
      showError("The webcam was disconnected.");
    };
    await video.play();
    button.disabled = false;
    while (video.srcObject === stream) {
      await onFrame(await captureFrame(), [video.videoWidth, video.videoHeight]);
      await new Promise((resolve) => setTimeout(resolve, FRAME_DELAY_MS));
    }
  }

  function captureFrame() {
    const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight);
    canvas.getContext("2d").drawImage(video, 0, 0);
    return canvas.convertToBlob({ type: "image/jpeg", quality: 0.95 });
  }

  getElement("close-webcam").onclick = () => {
    closeWebcam();
    onToggle();
  };
  button.onclick = async ({ detail: clickCount }) => {
    if (clickCount > 1) return;
    if (isWebcamActive()) return onCapture(await captureFrame());
    button.disabled = true;
    await streamFrames().catch((error) => {
      if (error.name !== "AbortError") showError(ERROR_MESSAGES[error.name] ?? `The webcam could not be used: ${error.message}`);
    });
    button.disabled = false;
  };
}

/** Stops the current stream, and shows `stream` unless it is null. */
function setStream(stream) {
  const video = getElement("webcam-video");
  video.srcObject?.getTracks().forEach((track) => track.stop());
  video.srcObject = stream;
  video.hidden = getElement("close-webcam").hidden = !stream;
  getElement("webcam-button").textContent = stream ? "Take the photo" : "Use the webcam";
}
