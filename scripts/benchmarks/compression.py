"""The quality of compressed faces, compared with JPEG at the same size."""

import io

import numpy as np
from PIL import Image

import eigenfaces as ef
from eigenfaces.arrays import UInt8Array
from eigenfaces.images.fidelity import measure_fidelity
from scripts.benchmarks import protocols
from scripts.benchmarks.tables import print_header, print_row


def report_compression() -> None:
    columns = "k", "Bytes", "eigenfaces", "JPEG", "JPEG, tables shared"
    print_header("Compression of unseen people, PSNR in dB", *columns)
    protocol = protocols.build_orl(range(1, 11), range(1, 36))
    model = ef.train(protocol.load_training_faces(), method="classic")
    faces = [ef.read_image(path) for path in protocol.non_mated]
    jpeg_curves = [
        [_sweep_jpeg_settings(face, shared) for face in faces] for shared in (False, True)
    ]
    for k in (10, 40, 150, 340):
        files = [ef.compress(model, face, k) for face in faces]
        decoded = (ef.decompress(model, file) for file in files)
        psnr = np.mean(
            [fidelity.psnr for fidelity in map(measure_fidelity, faces, decoded, strict=True)]
        )
        size = len(files[0])
        jpeg_psnrs = [
            np.mean([max((p for n, p in curve if n <= size), default=np.nan) for curve in curves])
            for curves in jpeg_curves
        ]
        print_row(
            k,
            size,
            f"{psnr:.1f}",
            *("does not fit" if np.isnan(p) else f"{p:.1f}" for p in jpeg_psnrs),
        )


def _sweep_jpeg_settings(face: UInt8Array, shares_tables: bool) -> list[tuple[int, float]]:
    """Return the size and the PSNR of JPEGs over a grid of qualities and downscaling factors."""
    original, curve = Image.fromarray(face), []
    for factor in (1, 2, 3, 4, 6, 8):
        for quality in (1, 3, 5, 8, 12, 16, 20, 30, 40, 50, 65, 80):
            buffer = io.BytesIO()
            original.reduce(factor).save(
                buffer, "JPEG", quality=quality, optimize=not shares_tables
            )
            content = buffer.getvalue()
            size = len(content) - (content.index(b"\xff\xda") if shares_tables else 0)
            region = 0, 0, original.width / factor, original.height / factor
            decoded = Image.open(buffer).resize(original.size, Image.Resampling.BICUBIC, region)
            curve.append((size, measure_fidelity(face, np.asarray(decoded)).psnr))
    return curve
