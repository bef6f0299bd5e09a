"""The explorer's HTTP API and its access control."""

import asyncio
import mimetypes
import os

import httpx
import pytest

import eigenfaces as ef
from eigenfaces.web.api import create_app
from eigenfaces.web.guard import Guard
from tests.helpers import compose_photo, encode_image, parse_json_lines, start_command


@pytest.fixture
def client(url):
    with httpx.Client(base_url=url, trust_env=False, timeout=30) as client:
        yield client


def test_identify_matches_the_cli_and_writes_no_files(client, run_cli, model_file, probes):
    image_file = model_file.with_name("group.png")
    image_file.write_bytes(encode_image(compose_photo(*probes.images[1:3])))
    stdout = run_cli("identify", model_file, image_file, "--json", "--top", 2).stdout
    initial_files = sorted(model_file.parent.iterdir())
    results = client.post("api/identify?top=2", content=image_file.read_bytes()).json()
    assert results == [record | {"path": None} for record in parse_json_lines(stdout)]
    assert len(results) == 2
    assert sorted(model_file.parent.iterdir()) == initial_files


def test_invalid_requests_are_rejected(client):
    def post_content(path="api/identify", content=b"plain text"):
        response = client.post(path, content=content)
        return response.status_code, response.json()["message"]

    assert post_content() == (400, "not an image, or its header is damaged")
    status, message = post_content("api/identify?top=0")
    assert status == 400
    assert message.startswith("top: ")
    assert post_content(content=bytes(41 * 10**6))[0] == 413
    assert post_content(content=iter([bytes(10**6)] * 41))[0] == 413
    assert post_content("api/model")[0] == 405
    assert client.get("api/faces/60.png").status_code == 404


def test_foreign_host_and_origin_headers_are_forbidden(client):
    assert client.get("api/faces/0.png").status_code == 200
    for headers in (
        {"host": "example.test"},
        {"origin": "http://example.test"},
        {"origin": "http://127.0.0.1:1"},
    ):
        assert client.get("api/faces/0.png", headers=headers).status_code == 403


def test_serve_reports_a_port_in_use(url, run_cli, model_file):
    result = run_cli("serve", model_file, "--port", httpx.URL(url).port)
    assert result.status == 1
    assert "--port" in result.stderr


def test_corrupt_model_file_keeps_the_previous_model(client, model_file):
    model_file.write_bytes(b"plain text")
    assert client.get("api/model").json()["faces"] == 60


def test_every_path_requires_the_token(url):
    origin = url.rsplit("/", 2)[0]
    for path in ("", "api/model", "api/faces/0.png", "main.js", "wrong-token/api/model", "é/"):
        assert httpx.get(f"{origin}/{path}", trust_env=False).status_code == 403
    assert httpx.get(url.rstrip("/"), trust_env=False, follow_redirects=True).url == url


def test_environment_variable_sets_the_token(model_file):
    environment = os.environ | {"EIGENFACES_TOKEN": "custom-token"}
    server = start_command("serve", model_file, "--port", 0, env=environment)
    first_line = server.stdout.readline()
    server.terminate()
    server.communicate()
    assert "/custom-token/" in first_line


def fetch_in_process(model_file, *paths):
    """GET each of `paths` from one app, whose token is "token" and whose ticket is "ticket"."""
    transport = httpx.ASGITransport(Guard(create_app(model_file), "token", "ticket"))

    async def fetch_paths():
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            return [await client.get(path) for path in paths]

    return asyncio.run(fetch_paths())


def test_ticket_is_single_use(model_file):
    first_response, second_response = fetch_in_process(model_file, "/ticket", "/ticket")
    assert first_response.headers["location"] == "/token/"
    assert second_response.status_code == 403


def test_script_media_type_overrides_the_system_default(model_file):
    mimetypes.add_type("text/plain", ".js")  # Simulates a misconfigured Windows registry.
    [response] = fetch_in_process(model_file, "/token/main.js")
    assert response.headers["content-type"].startswith("text/javascript")


def test_stale_revision_is_rejected(client, model, model_file):
    path = f"api/faces/0.png?revision={client.get('api/revision').json()}"
    assert client.get(path).status_code == 200
    ef.forget(model, "synthetic-01").save(model_file)
    assert client.get(path).status_code == 409
