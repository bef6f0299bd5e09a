import numpy as np
import pytest

import eigenfaces as ef
from eigenfaces.images.fidelity import measure_fidelity
from tests.helpers import write_images


def test_compressed_face_is_small_with_little_quantization_loss(model, probes):
    face, space = probes.images[0], model.eigenfaces(40)
    data = ef.compress(model, face, 40)
    unquantized = space.reconstruct(space.project(face.ravel())).reshape(face.shape)
    assert len(data) == 60
    assert (
        measure_fidelity(face, ef.decompress(model, data)).psnr
        > measure_fidelity(face, unquantized).psnr - 0.05
    )


def test_compressed_face_survives_enroll_and_forget(run_cli, model_file, references, impostors):
    directory = write_images(
        model_file.parent, ["face.png", "new.png"], [references.images[0], impostors.images[0]]
    )
    assert (
        run_cli(
            "compress", model_file, directory / "face.png", "-o", directory / "out/f.efz"
        ).status
        == 0
    )
    data = (directory / "out/f.efz").read_bytes()
    expected = ef.decompress(ef.load_model(model_file), data)
    run_cli("enroll", model_file, "new", directory / "new.png")
    np.testing.assert_array_equal(ef.decompress(ef.load_model(model_file), data), expected)
    run_cli("forget", model_file, "synthetic-02")
    assert (
        run_cli("decompress", model_file, directory / "out/f.efz", "-o", directory / "f.png").status
        == 0
    )
    np.testing.assert_array_equal(ef.read_image(directory / "f.png"), expected)
    with pytest.raises(ef.EigenfacesError, match=next(directory.glob("out/*.efb")).name):
        ef.decompress(ef.load_model(model_file), data)
    for invalid_data in (data[:-1], data[:30] + bytes([data[30] ^ 1]) + data[31:], b"words"):
        with pytest.raises(ef.EigenfacesError, match=r"damaged|not a compressed"):
            ef.decompress(ef.load_model(model_file), invalid_data)


def test_damaged_basis_error_gives_a_working_remedy(model, probes, tmp_path):
    face = ef.compress(model, probes.images[0], basis_folder=tmp_path)
    [basis] = tmp_path.glob("*.efb")
    basis.write_bytes(basis.read_bytes()[:50])
    with pytest.raises(ef.EigenfacesError, match=r"efb is damaged.*move it"):
        ef.decompress(model, face, basis_folder=tmp_path)
    basis.unlink()
    assert ef.decompress(model, face, basis_folder=tmp_path).shape == probes.images[0].shape
