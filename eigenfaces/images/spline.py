"""Thin-plate spline warps between sets of landmarks."""

import numpy as np

from eigenfaces.arrays import ComplexArray, FloatArray, Size, generate_batch_slices

_POINT_BATCH_SIZE = 480  # Larger temporary arrays would each need new memory pages.


def build_pixel_grid(size: Size) -> ComplexArray:
    """Return the pixel centers in row-major order, in image widths from the image's center."""
    y, x = np.indices(size[::-1]) + 0.5
    return np.asarray((x - size[0] / 2 + 1j * (y - size[1] / 2)).ravel() / size[0], np.complex128)


def build_spline_matrix(
    knots: ComplexArray, points: ComplexArray, stiffness: float = 0.002
) -> FloatArray:
    """Return the ``(knots, points)`` matrix that maps displaced knots to displaced points.

    A thin-plate spline (Bookstein, 1989) is linear in the coordinates of its displaced knots.
    ``stiffness`` regularizes it: a stiffer spline bends less and only approximates the knots.
    """
    knot_x, knot_y = (axis[:, None].astype(np.float32) for axis in (knots.real, knots.imag))

    def evaluate_basis(positions: ComplexArray) -> FloatArray:
        x, y = positions.real.astype(np.float32), positions.imag.astype(np.float32)
        squared = (x - knot_x) ** 2 + (y - knot_y) ** 2
        return np.vstack([squared * np.log(squared + 1e-18) / 2, np.ones_like(x), x, y])

    knot_basis = evaluate_basis(knots).T + stiffness * np.eye(len(knots), len(knots) + 3)
    constraints = np.hstack([knot_basis[:, -3:].T, np.zeros((3, 3))])
    inverse = np.linalg.inv(np.vstack([knot_basis, constraints]))
    matrix = np.empty((len(knots), len(points)), np.float32)
    for batch in generate_batch_slices(len(points), _POINT_BATCH_SIZE):
        matrix[:, batch] = inverse[:, :-3].T @ evaluate_basis(points[batch])
    return matrix
