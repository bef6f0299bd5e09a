import pytest

import eigenfaces as ef
from eigenfaces.synthetic import sculpt_head


@pytest.mark.parametrize("options", [{"seed": -1}, {"size": (0, 5)}])
def test_invalid_options_are_refused(options):
    for generate in (ef.synthetic_faces, sculpt_head):
        with pytest.raises(ef.EigenfacesError, match="or more"):
            generate(1, **options)


def test_unknown_expression_is_refused():
    with pytest.raises(ef.EigenfacesError, match="neutral, happy"):
        sculpt_head(1, "angry")
