// A worker that makes JPEGs. On the page's own thread, Chromium encodes only when it is idle.

const JPEG_QUALITY = 0.9;

const canvas = new OffscreenCanvas(1, 1);
const context = canvas.getContext("2d", { alpha: false, willReadFrequently: true });

onmessage = async ({ data: picture }) => {
  [canvas.width, canvas.height] = [picture.width, picture.height];
  context.drawImage(picture, 0, 0);
  const blob = await canvas.convertToBlob({ type: "image/jpeg", quality: JPEG_QUALITY });
  const jpeg = await blob.arrayBuffer();
  postMessage({ picture, jpeg }, [picture, jpeg]);
};
