import numpy as np

import eigenfaces as ef
from eigenfaces.visualizer.report import render_report


def test_report_is_self_contained_and_escapes_names(references):
    labels = np.random.default_rng(0).permutation([f"<b>{name}$_$" for name in references.labels])
    page = render_report(
        ef.evaluate(references.with_labels(labels), methods=["classic", "fisher"], folds=2)
    )
    assert "&lt;b&gt;synthetic" in page
    assert "<b>synthetic" not in page
    assert page.count("src=") == page.count('src="data:image/png') > 20
