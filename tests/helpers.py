import io
import json
import re
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter
from skimage import data as samples
lazy import av

import eigenfaces as ef
from eigenfaces.images.geometry import resize_to_fill

FITTED_METHODS = ["robust", "classic", "fisher"]
METHODS = ["universal", *FITTED_METHODS]
COMMAND = [sys.executable, "-m", "eigenfaces"]


def encode_image(pixels, format="PNG", **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def write_images(directory, names, images):
    for name, image in zip(names, images, strict=False):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(encode_image(image))
    return directory


def select_subjects(faces, *subject_numbers):
    """Return the faces of the synthetic subjects with these numbers, which start at 1."""
    return faces[np.isin(faces.labels, [f"synthetic-{number:02}" for number in subject_numbers])]


def compose_photo(*crops, size=(480, 360), heights=None, roll=0):
    """Paste each crop at the centre of its own column of a grey image, and rotate by `roll`."""
    photo = Image.new("L", size, 100)
    for index, crop in enumerate(crops):
        height = heights[index] if heights else size[1] * 0.45
        head = Image.fromarray(crop)
        head = head.resize((round(height * head.width / head.height), round(height)), Image.BICUBIC)
        centre_x = (index + 0.5) * size[0] / len(crops)
        photo.paste(head, (round(centre_x - head.width / 2), round((size[1] - height) / 2)))
    return np.asarray(photo.rotate(roll, Image.BICUBIC, fillcolor=100))


def start_command(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes, **options)


@contextmanager
def serve_model(model_file):
    server = start_command("serve", model_file, "--port", 0)
    try:
        yield re.search(r"http://127\.0\.0\.1:\d+/\S+", server.stdout.readline())[0]
    finally:
        server.terminate()
        stderr = server.communicate(timeout=20)[1]
    assert not stderr


def write_video(path, scenes, *, size=(480, 360), frame_rate=20, rotation=0):
    """Write `(seconds, crops)` scenes as H.264. The faces oscillate by 8 pixels horizontally."""
    with av.open(str(path), "w") as container:
        options = {"preset": "ultrafast", "tune": "zerolatency", "g": "10"}
        stream = container.add_stream("h264", frame_rate, options)
        codec = stream.codec_context
        codec.width, codec.height = size[::-1] if rotation % 180 else size
        if rotation:
            stream.set_display_rotation(rotation)
        for seconds, crops in scenes:
            photo = compose_photo(*crops, size=size)
            for index in range(round(seconds * frame_rate)):
                pixels = np.rot90(np.roll(photo, round(8 * np.sin(index / 6)), 1), -rotation // 90)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels.copy(), "gray")))
        container.mux(stream.encode())
    return path


def generate_non_faces(size):
    """Return white noise, smooth noise, objects, a ramp and constant images, all of `size`."""
    random = np.random.default_rng(0)
    white_noise = [random.integers(0, high, size[::-1], "u1") for high in (6, 256)]
    smooth_noise = [
        (gaussian_filter(random.normal(size=size[::-1]), 6) * 2 + 0.4).clip(0, 1) for _ in range(10)
    ]
    objects = [
        resize_to_fill(ef.read_image(getattr(samples, name)()), size)
        for name in ("coffee", "moon", "brick", "clock")
    ]
    ramp = np.linspace(0, 1, size[0]) * np.ones((size[1], 1))
    return [*white_noise, *smooth_noise, *objects, ramp, 0 * ramp, 0 * ramp + 0.5]


def get_names(results):
    return [result.name for result in results]


def parse_json_lines(text):
    return [json.loads(line) for line in text.splitlines()]
