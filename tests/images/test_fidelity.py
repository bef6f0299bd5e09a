import numpy as np
import pytest

from eigenfaces.images.fidelity import measure_fidelity


def test_ssim_separates_distortions_of_equal_psnr(references):
    face = references.images[0].clip(20, 235)
    signs = np.random.default_rng(0).choice([-1, 1], face.shape)
    brightened, noisy = (measure_fidelity(face, face + 10.0 * offset) for offset in (1, signs))
    assert [brightened.psnr, noisy.psnr] == pytest.approx([20 * np.log10(25.5)] * 2, abs=1e-3)
    assert noisy.ssim < 0.8 < 0.95 < brightened.ssim
    assert measure_fidelity(face, face).ssim == pytest.approx(1)
