"""Synthetic faces, which show no real person: sampled photos, and parametric 3-D heads."""

from eigenfaces.synthetic.heads import EXPRESSIONS, Head, sculpt_head
from eigenfaces.synthetic.photos import synthetic_faces

__all__ = ["EXPRESSIONS", "Head", "sculpt_head", "synthetic_faces"]
