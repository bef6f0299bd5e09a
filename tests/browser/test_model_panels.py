"""The explorer's views of the model: the sliders, the subject list and the map."""

import numpy as np
import pytest
from playwright.sync_api import expect

import eigenfaces as ef
from eigenfaces.web import api
from tests.helpers import encode_image, select_subjects


def read_canvas(page, selector):
    return page.locator(selector).evaluate("canvas => canvas.toDataURL()")


def test_sliders_respond_to_the_keyboard_without_requests(page):
    page.route("**/api/{faces,eigenfaces}*", lambda route: route.abort())
    for key, caption in (("End", "k = 59, error 0.0 gray levels"), ("Home", "k = 0 (the mean)")):
        page.locator("#component-count").press(key)
        expect(page.locator("#reconstruction-caption")).to_contain_text(caption)
    mean_image = read_canvas(page, "#combination")
    page.get_by_label("Eigenface 1", exact=True).press("End")
    assert read_canvas(page, "#combination") != mean_image
    page.get_by_role("button", name="Back to the mean").press("Enter")
    assert read_canvas(page, "#combination") == mean_image


def test_enrollment_reloads_the_page_and_names_are_escaped(page, model, model_file, impostors):
    name = "<img src=x> & Co"
    ef.enroll(model, name, select_subjects(impostors, 11).images).model.save(model_file)
    expect(page.locator("#summary")).to_contain_text("of 11 people")
    page.get_by_label("Find a name").fill("& co")
    page.locator("#subjects button").press("Enter")
    expect(page.locator("#original-caption")).to_have_text(name)
    expect(page.locator("#map .highlighted")).to_have_count(8)


@pytest.mark.parametrize(
    ("operation", "expected_summary"), [("forget", "of 9 people"), ("delete", "is gone")]
)
def test_removed_subject_is_cleared_from_the_page(
    page, upload_images, model, model_file, operation, expected_summary
):
    upload_images(encode_image(np.zeros((80, 80), "u1")))
    expect(page.get_by_role("alert")).to_contain_text("No face was found")
    page.get_by_role("button", name="synthetic-03").click()
    expect(page.locator("#original-caption")).to_have_text("synthetic-03")
    subject_image = read_canvas(page, "#original")
    if operation == "forget":
        ef.forget(model, "synthetic-03").save(model_file)
    else:
        model_file.unlink()
    expect(page.locator("#summary")).to_contain_text(expected_summary)
    assert "synthetic-03" not in page.content()
    assert read_canvas(page, "#original") != subject_image


def test_favicon_is_a_static_svg(page, url):
    response = page.request.get(url + page.locator("link[rel=icon]").get_attribute("href"))
    assert response.text().startswith("<svg")


def test_search_normalizes_names_and_enter_selects_a_match(page, references, model_file):
    labels = np.repeat(["Al", "Tony_Blair", "José_María", "Blair Li"], 6)
    ef.train(references[:24].with_labels(labels)).save(model_file)
    expect(page.locator("#summary")).to_contain_text("of 4 people")
    for query, match_count, expected_name in (
        ("tony blair", 1, "Tony_Blair"),
        ("Jose Maria", 1, "José_María"),
        ("Blair ", 2, "Tony_Blair"),
    ):
        page.get_by_label("Find a name").fill(query)
        expect(page.locator("#subjects button")).to_have_count(match_count)
        page.get_by_label("Find a name").press("Enter")
        expect(page.locator("#subject-caption")).to_contain_text(expected_name)


def test_subsampled_map_counts_omitted_faces_and_prefers_highlighted_markers(
    page, references, model_file
):
    face_count = api._MAX_MAPPED_FACE_COUNT + 500
    noise = np.random.default_rng(0).integers(0, 20, (face_count, 14, 12), "u1")
    images = np.resize(references.images[:, ::8, ::8] // 2, noise.shape) + noise
    ef.train(ef.FaceSet(images, np.arange(face_count) // 5), method="classic").save(model_file)
    expect(page.locator("#map-note")).to_have_text(
        "500 faces are shown only when their person is chosen."
    )
    expect(page.locator("#subjects")).to_contain_text("and 300 more")
    page.get_by_label("Find a name").fill("123")
    page.get_by_label("Find a name").press("Enter")
    expect(page.locator("#map .highlighted title")).to_have_text(["123"] * 5)
    for index in range(5):
        page.locator("#map .highlighted").nth(index).click(force=True)
        expect(page.locator("#subject-caption")).to_have_text("123: 5 faces")
    page.get_by_label("Find a name").fill("")
    for _ in range(3):  # Each of the two button grids is one tab stop.
        page.keyboard.press("Tab")
    expect(page.locator("#map")).to_be_focused()


@pytest.mark.parametrize(
    ("axis", "increase_key", "decrease_key"),
    [("x", "ArrowRight", "ArrowLeft"), ("y", "ArrowDown", "ArrowUp")],
)
def test_arrow_keys_move_the_map_selection(page, axis, increase_key, decrease_key):
    def move_selection(key):
        """Press `key` repeatedly, and return the thumbnail's coordinate on `axis`."""
        for _ in range(25):
            page.locator("#map").press(key)
        page.wait_for_load_state("networkidle")
        page.wait_for_timeout(300)
        return float(page.locator("#map image").get_attribute(axis))

    assert move_selection(increase_key) > 250
    assert move_selection(decrease_key) < 150
