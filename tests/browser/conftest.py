"""Fixtures that open the explorer's page in Chromium."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import compose_photo, encode_image, serve_model


@pytest.fixture(scope="module")
def browser(probes, tmp_path_factory):
    """Chromium with a fake webcam that shows the subject synthetic-01."""
    if not (executable := shutil.which("chromium")):
        pytest.skip("needs Chromium on the PATH")
    frame = encode_image(np.dstack([compose_photo(probes.images[0])] * 3), "JPEG", quality=95)
    video_file = tmp_path_factory.mktemp("webcam") / "webcam.mjpeg"
    video_file.write_bytes(10 * frame)
    arguments = [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-video-capture={video_file}",
    ]
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=arguments)


@pytest.fixture(scope="module")
def served_file(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("served") / "model.safetensors")
    return path


@pytest.fixture(scope="module")
def url(served_file):
    with serve_model(served_file) as address:
        yield address


@pytest.fixture
def model_file(model, served_file):
    """The served file, reset for each test. The shared server reloads it when it changes."""
    model.save(served_file, force=True)
    return served_file


@pytest.fixture
def page(browser, url, model_file):
    """The loaded page. An uncaught exception or an external request fails the test."""
    page, page_errors, request_urls = browser.new_page(), [], []
    page.on("pageerror", lambda error: page_errors.append(error))
    page.on("request", lambda request: request_urls.append(request.url))
    page.goto(url)
    expect(page.locator("#reconstruction-caption")).to_contain_text("k = 20")
    yield page
    page.close()
    assert not page_errors
    allowed_prefixes = url, "blob:", "data:"
    assert not [address for address in request_urls if not address.startswith(allowed_prefixes)]


@pytest.fixture
def upload_images(page):
    """A function that submits encoded images through the file chooser, using the keyboard."""

    def submit_files(*contents, button_name="Choose a photo"):
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name=button_name).press("Enter")
        chooser.value.set_files(
            [{"name": "photo", "mimeType": "image/png", "buffer": content} for content in contents]
        )

    return submit_files
