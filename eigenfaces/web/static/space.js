// PCA projection and reconstruction in the browser, so that moving a slider sends no request.

export class FaceSpace {
  /** `buffer` holds float32 values: k, the total variance, k variances, the mean face and k eigenfaces. */
  constructor(buffer, [width, height]) {
    const values = new Float32Array(buffer);
    const [componentCount, totalVariance] = values;
    const pixelCount = width * height;
    const imageOffset = 2 + componentCount;
    const getImage = (index) => values.subarray(imageOffset + index * pixelCount, imageOffset + (index + 1) * pixelCount);
    Object.assign(this, { width, height, componentCount, totalVariance, mean: getImage(0) });
    this.variances = values.subarray(2, imageOffset);
    this.components = Array.from({ length: componentCount }, (_, index) => getImage(index + 1));
  }

  projectPixels(pixels) {
    const centered = this.mean.map((mean, index) => pixels[index] - mean);
    return this.components.map((component) => {
      let sum = 0;
      for (let index = 0; index < centered.length; index++) sum += component[index] * centered[index];
      return sum;
    });
  }

  reconstructPixels(coordinates) {
    const pixels = this.mean.slice();
    coordinates.forEach((coordinate, componentIndex) => {
      const component = this.components[componentIndex];
      for (let index = 0; index < pixels.length; index++) pixels[index] += coordinate * component[index];
    });
    return pixels;
  }

  /** Resizes `canvas` to the face size, draws the grayscale `pixels` on it, and returns it. */
  drawPixels(canvas, pixels) {
    const { width, height } = this;
    const image = new ImageData(width, height);
    image.data.fill(255);
    pixels.forEach((intensity, index) => image.data.fill(intensity, 4 * index, 4 * index + 3));
    Object.assign(canvas, { width, height }).getContext("2d").putImageData(image, 0, 0);
    return canvas;
  }

  /** Returns the intensities of the grayscale face image at `url`. */
  async loadPixels(url) {
    const image = Object.assign(new Image(), { src: url });
    await image.decode();
    const context = new OffscreenCanvas(this.width, this.height).getContext("2d");
    context.drawImage(image, 0, 0);
    return context.getImageData(0, 0, this.width, this.height).data.filter((_, index) => index % 4 === 0);
  }
}
