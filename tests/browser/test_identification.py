"""The explorer's identification panel: uploads, results and the webcam."""

import io

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

import eigenfaces as ef
from tests.helpers import compose_photo, encode_image

MOBILE_VIEWPORT = {"width": 360, "height": 740}


def encode_heic(pixels):
    pillow_heif.from_pillow(Image.fromarray(pixels).convert("RGB")).save(buffer := io.BytesIO())
    return buffer.getvalue()


def encode_rotated_webp(pixels):
    """Store `pixels` rotated by 90 degrees, with the EXIF orientation that restores them."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return encode_image(np.rot90(pixels), "WEBP", exif=exif, quality=95)


def test_page_shows_matches_rejections_and_decode_errors(page, upload_images, probes, impostors):
    expect(page.get_by_role("heading", name="Who is this?")).to_be_visible()
    page.set_viewport_size(MOBILE_VIEWPORT)
    image = compose_photo(probes.images[0], impostors.images[0], heights=[220, 160])
    upload_images(encode_image(image))
    expect(page.locator(".box")).to_have_text(["synthetic-01", "unknown"])
    expect(page.locator(".result.unknown")).to_contain_text("a name needs")
    assert page.evaluate("document.documentElement.scrollWidth") <= MOBILE_VIEWPORT["width"]
    upload_images(b"plain text")
    expect(page.get_by_role("alert")).to_contain_text("not an image")
    expect(page.locator(".result")).to_have_count(0)


@pytest.mark.parametrize(
    "event",
    [
        "new DragEvent('drop', {dataTransfer})",
        "new ClipboardEvent('paste', {clipboardData: dataTransfer})",
    ],
    ids=["drop", "paste"],
)
def test_dropped_or_pasted_image_is_identified(page, probes, event):
    script = f"""bytes => {{
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "face.pgm"));
        document.dispatchEvent({event});
    }}"""
    page.evaluate(script, list(encode_image(probes.images[2], "PPM")))
    expect(page.locator(".result h3")).to_have_text("synthetic-02")


@pytest.mark.parametrize(
    ("encoder", "size"),
    [
        pytest.param(encode_heic, (480, 360), id="heic"),
        pytest.param(encode_rotated_webp, (480, 360), id="exif-orientation"),
        pytest.param(encode_rotated_webp, (300, 1800), id="tall"),
    ],
)
def test_preview_and_box_match_the_decoded_image(page, upload_images, probes, encoder, size):
    (width, height), x_offset = size, 60
    image = np.roll(compose_photo(probes.images[0], size=size, heights=[160]), x_offset, 1)
    upload_images(encoder(image))
    expect(page.locator(".box")).to_have_text("synthetic-01")
    preview, box = page.locator("#previews img").bounding_box(), page.locator(".box").bounding_box()
    assert preview["width"] / preview["height"] == pytest.approx(width / height, rel=0.02)
    relative_center_x = (box["x"] + box["width"] / 2 - preview["x"]) / preview["width"]
    assert relative_center_x == pytest.approx(0.5 + x_offset / width, abs=0.03)


def test_overlapping_labels_become_numbers_that_link_to_results(page, upload_images, probes):
    page.set_viewport_size(MOBILE_VIEWPORT)
    image = compose_photo(*probes.images[:14:2], size=(1100, 400), heights=[150] * 7)
    for _ in range(2):  # The second upload must reset the scroll position.
        upload_images(encode_image(image))
        expect(page.locator("#status")).to_have_text("7 faces, 7 named")
        assert page.locator("#results").evaluate("list => list.scrollTop") == 0
        expect(page.locator("#boxes")).to_have_class("numbered")
        expected_name = page.locator(".box").nth(5).get_attribute("title")
        page.locator(".box").nth(5).click()
        expect(page.locator(".result:focus h3")).to_have_text(expected_name)
        expect(page.locator(".result:focus h3")).to_be_in_viewport()


def test_two_images_are_verified_and_three_are_rejected(page, upload_images, probes):
    reference, mated_probe, impostor = map(encode_image, probes.images[:3])
    upload_images(reference, mated_probe)
    expect(page.locator(".result h3")).to_have_text("Same person")
    upload_images(reference, button_name="Compare two photos")
    upload_images(impostor, button_name="Choose the second photo")
    expect(page.locator(".result h3")).to_have_text("Not shown to be one person")
    expect(page.locator("#previews img")).to_have_count(2)
    upload_images(reference, mated_probe, impostor)
    expect(page.get_by_role("alert")).to_contain_text("That is 3 files")
    expect(page.locator(".result")).to_have_count(0)


def test_dropped_directory_is_rejected(page, tmp_path):
    devtools = page.context.new_cdp_session(page)
    drag_data = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    for event_type in ("dragEnter", "dragOver", "drop"):
        event = {"type": event_type, "x": 200, "y": 200, "data": drag_data}
        devtools.send("Input.dispatchDragEvent", event)
    expect(page.get_by_role("alert")).to_contain_text("is a folder")


def test_deleted_file_is_resubmitted_when_the_model_changes(page, model, model_file, impostors):
    image_file = model_file.with_name("new.png")
    image_file.write_bytes(encode_image(impostors.images[0]))
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a photo").click()
    chooser.value.set_files(image_file)
    expect(page.locator(".result h3")).to_have_text("Unknown")
    image_file.unlink()
    ef.enroll(model, "new", impostors.images[1:5]).model.save(model_file)
    expect(page.locator(".result h3")).to_have_text("new")


def test_pending_request_shows_status_and_clears_previous_result(page, upload_images, probes):
    upload_images(encode_image(probes.images[0]))
    expect(page.locator(".result h3")).to_have_text("synthetic-01")
    page.route("**/api/identify*", lambda route: None)
    upload_images(encode_image(probes.images[2]))
    expect(page.get_by_role("status")).to_have_text("Looking…")
    expect(page.locator(".result")).to_have_count(0)


def test_webcam_identifies_and_captures_after_a_denied_permission(page):
    page.evaluate("""() => {
        const devices = navigator.mediaDevices, getUserMedia = devices.getUserMedia.bind(devices);
        const error = new DOMException("raw", "NotAllowedError");
        window.callCount = 0;
        devices.getUserMedia = (constraints) =>
            callCount++ ? getUserMedia(constraints) : Promise.reject(error);
    }""")
    page.get_by_role("button", name="Use the webcam").click()
    expect(page.get_by_role("alert")).to_contain_text("Allow it")
    page.get_by_role("button", name="Use the webcam").dblclick()
    expect(page.locator(".box")).to_have_text("synthetic-01")
    expect(page.locator("#webcam-video")).to_be_visible()
    expect(page.locator("#error")).to_be_hidden()
    assert page.evaluate("callCount") == 2
    page.get_by_role("button", name="Take the photo").click()
    expect(page.locator("#previews img")).to_be_visible()
    expect(page.locator("#webcam-video")).to_be_hidden()
    expect(page.locator(".result h3")).to_have_text("synthetic-01")
