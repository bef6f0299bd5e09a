import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image, PngImagePlugin

import eigenfaces as ef
from tests.helpers import (
    encode_image,
)


def encode_ascii_pgm(face):
    header = f"P2\n# a comment\n{face.shape[1]} {len(face)}\n255\n"
    return (header + " ".join(map(str, face.ravel()))).encode()


def encode_16_bit_pgm(face, max_value):
    values = (face * (max_value / 255)).round().astype(">u2")
    return f"P5 {face.shape[1]} {len(face)} {max_value}\n".encode() + values.tobytes()


def convert_mode(face, mode):
    return Image.fromarray(face).convert(mode)


def encode_rotated(face, format):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encode_image(
        np.rot90(face), format, exif=exif, **({"quality": 98} if format == "JPEG" else {})
    )


def encode_heic(face):
    pillow_heif.from_pillow(convert_mode(face, "RGB")).save(buffer := io.BytesIO(), quality=95)
    return buffer.getvalue()


def encode_long_xmp(face):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", "<edit/>" * 400_000, zip=True)
    return encode_image(face, pnginfo=text)


def encode_crlf_pgm(face):
    return f"P5\r\n{face.shape[1]} {len(face)}\r\n255\r\n".encode() + face.tobytes()


LOSSLESS = {
    "png with bad exif": lambda f: encode_image(f, exif=b"Exif\0\0nonsense"),
    "webp with bad exif": lambda f: encode_image(
        f, "WEBP", lossless=True, exif=b"Exif\0\0nonsense"
    ),
    "png with long xmp": encode_long_xmp,
    "pgm with a Windows header": encode_crlf_pgm,
    "ascii pgm": encode_ascii_pgm,
    "16-bit pgm": lambda f: encode_16_bit_pgm(f, 65535),
    "12-bit pgm": lambda f: encode_16_bit_pgm(f, 4095),
    "16-bit png": lambda f: encode_image(f.astype("u2") * 257),
    "12 bits in a 16-bit png": lambda f: encode_image((f * (4095 / 255)).round().astype("u2")),
    "palette png": lambda f: encode_image(convert_mode(f, "P")),
    "rgba png": lambda f: encode_image(convert_mode(f, "RGBA")),
    "grey and alpha png": lambda f: encode_image(convert_mode(f, "LA")),
    "rotated png": lambda f: encode_rotated(f, "PNG"),
    "rotated tiff": lambda f: encode_rotated(f, "TIFF"),
    "16-bit tiff": lambda f: encode_image(f.astype("u2") * 257, "TIFF"),
    "float tiff": lambda f: encode_image(f.astype("f4") / 255, "TIFF"),
    "bmp": lambda f: encode_image(f, "BMP"),
    "gif": lambda f: encode_image(f, "GIF"),
    "webp": lambda f: encode_image(f, "WEBP", lossless=True),
    "pillow image": lambda f: convert_mode(f, "RGB"),
    "uint16 array": lambda f: f.astype("u2") * 257,
    "int array": lambda f: f.astype(int),
    "unit float array": lambda f: f / 255,
    "float array": lambda f: f.astype("f4"),
    "colour array": lambda f: np.dstack([f] * 3),
    "float colour array": lambda f: np.dstack([f / 255] * 3),
    "one-channel array": lambda f: f[..., None],
}


LOSSY = {
    "jpeg with bad exif": lambda f: encode_image(
        f, "JPEG", quality=98, exif=b"Exif\0\0II*\0nonsense"
    ),
    "jpeg with no end marker": lambda f: encode_image(f, "JPEG", quality=98)[:-2],
    "progressive jpeg with no end marker": lambda f: encode_image(
        f, "JPEG", quality=98, progressive=True
    )[:-2],
    "progressive jpeg": lambda f: encode_image(f, "JPEG", quality=98, progressive=True),
    "cmyk jpeg": lambda f: encode_image(convert_mode(f, "CMYK"), "JPEG", quality=98),
    "rotated jpeg": lambda f: encode_rotated(f, "JPEG"),
    "avif": lambda f: encode_image(convert_mode(f, "RGB"), "AVIF", quality=95),
    "heic": encode_heic,
}


@pytest.mark.parametrize("encoding", [*LOSSLESS, *LOSSY])
def test_every_encoding_decodes_to_the_same_pixels(encoding, references):
    face = references.images[0]
    pixels = ef.read_image((LOSSLESS | LOSSY)[encoding](face))
    assert pixels.dtype == np.uint8
    assert np.abs(pixels - face.astype(int)).mean() <= (0 if encoding in LOSSLESS else 1.5)


@pytest.mark.parametrize("name", ["face.JPG", "face.txt", "face"])
def test_format_is_detected_from_the_content(name, references, tmp_path):
    (tmp_path / name).write_bytes(encode_image(references.images[0]))
    assert (ef.read_image(tmp_path / name) == references.images[0]).all()


def test_transparent_pixels_decode_as_white():
    assert (ef.read_image(encode_image(Image.new("RGBA", (4, 4), (9, 9, 9, 0)))) == 255).all()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty file"),
        (b"words", "not an image"),
        (b"P5 9 9 255\nabc", "damaged"),
        ("absent.png", "absent.png: no such file"),
        (np.zeros(5), "shape"),
        (np.full((4, 4), np.nan), "pixel values"),
        (np.linspace(-1, 1, 16).reshape(4, 4), "from -1 to 1"),
        (7, "expected a path"),
    ],
)
def test_bad_image_error_names_the_cause(source, cause):
    with pytest.raises(ef.EigenfacesError, match=cause):
        ef.read_image(source)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side", [12_000, 60_000])
def test_oversized_image_is_refused_from_its_header(side):
    png = bytearray(encode_image(np.zeros((1, 1), "u1")))
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(ef.EigenfacesError, match="120 megapixels"):
        ef.read_image(bytes(png))


def test_heic_without_the_extra_gives_the_install_command():
    program = (
        "import sys, eigenfaces as ef; sys.modules['pillow_heif'] = None; "
        "ef.read_image(bytes(4) + b'ftypheic' + bytes(40))"
    )
    process = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "pip install pillow-heif" in process.stderr.splitlines()[-1]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("is_open", [False, True])
def test_tiff_orientation_is_applied_for_paths_and_open_images(
    references, tmp_path, orientation, is_open
):
    exif = Image.Exif()
    exif[0x0112] = orientation
    (path := tmp_path / "a.tif").write_bytes(encode_image(references.images[0], "TIFF", exif=exif))
    expected = ef.read_image(encode_image(references.images[0], exif=exif))
    np.testing.assert_array_equal(ef.read_image(Image.open(path) if is_open else path), expected)


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize("fraction", [0.5, 0.9, 0.98])
def test_truncated_file_is_an_error(references, format, fraction):
    content = (
        encode_long_xmp(references.images[0])
        if format == "PNG"
        else encode_image(references.images[0], format)
    )
    with pytest.raises(ef.EigenfacesError, match="damaged"):
        ef.read_image(content[: int(fraction * len(content))])


def test_pgm_with_converted_line_endings_is_refused(references):
    face = references.images[0].copy()
    face[9, 9] = ord("\n")
    with pytest.raises(ef.EigenfacesError, match="text mode"):
        ef.read_image(encode_image(face, "PPM").replace(b"\n", b"\r\n"))


def test_global_pillow_pixel_limit_is_unchanged():
    program = (
        "from PIL import Image; limit = Image.MAX_IMAGE_PIXELS; import eigenfaces as ef; "
        "ef.read_image(Image.new('L', (9, 9))); assert Image.MAX_IMAGE_PIXELS == limit"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
