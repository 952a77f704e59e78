import asyncio
import io
import json
import mimetypes
import re

import cv2
import httpx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pydantic import TypeAdapter

import risorius
from risorius.options import Options
from risorius.results import Result
from risorius.server.app import make_app
from risorius.server.settings import Settings
from risorius.server.workers.pool import Service
from serving import blank_png, clip_jpegs, process


@pytest.fixture(scope="module")
def analyzer():
    return risorius.Analyzer()


def test_websocket_rest_and_python_agree_on_every_output(server, analyzer):
    options = {"outputs": ",".join(analyzer.outputs), "max_faces": 2}
    local = analyzer.stream(**options)
    expected = [local.process(jpeg, n / 8)["faces"] for n, jpeg in enumerate(clip_jpegs())]
    with server.stream(f"mode=lossless&outputs={options['outputs']}&max_faces=2") as socket:
        streamed = [process(socket, jpeg, n / 8)["faces"] for n, jpeg in enumerate(clip_jpegs())]
    raw = server.http.post("/v1/analyze", params=options, content=clip_jpegs()[0])
    form = server.http.post("/v1/analyze", params=options, files={"image": clip_jpegs()[0]})
    assert all(expected)
    assert streamed == expected
    assert raw.json()["faces"] == form.json()["faces"] == expected[0]
    assert TypeAdapter(Result).validate_json(raw.content) == raw.json()


def test_other_encodings_give_the_plain_result(server):
    plain = Image.open(io.BytesIO(clip_jpegs()[0]))
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = plain.transpose(Image.Transpose.ROTATE_90)

    def faces(picture, kind, **options):
        picture.save(file := io.BytesIO(), kind, **options)
        return server.http.post("/v1/analyze", content=file.getvalue()).json()["faces"]

    assert faces(plain, "PNG")
    assert faces(plain.convert("RGBA"), "PNG") == faces(plain, "PNG")
    assert faces(plain, "WEBP", lossless=True) == faces(plain, "PNG")
    assert faces(turned, "PNG", exif=exif) == faces(plain, "PNG")
    assert faces(plain, "JPEG", progressive=True) == faces(plain, "JPEG")
    grey = plain.convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    assert faces(deep, "PNG") == faces(grey, "PNG") == faces(grey.convert("RGB"), "PNG")


def test_resting_photo_and_its_baseline_calibrate_alike(server, analyzer):
    resting, image = clip_jpegs()[0], clip_jpegs()[-1]
    saved = server.http.post("/v1/baseline", files={"image": resting}).text
    expected = analyzer.analyze(image, baseline=analyzer.baseline(resting))["faces"]
    assert expected[0]["calibrated"]
    for field in (
        {"resting_photo": resting, "baseline": (None, "")},
        {"baseline": saved.encode("utf-16")},
        {"baseline": (None, "\ufeff" + saved)},
    ):
        response = server.http.post("/v1/analyze", files={"image": image, **field})
        assert response.json()["faces"] == expected


@pytest.mark.parametrize(
    ("request_", "status", "code", "cause"),
    [
        ({"content": b""}, 400, "bad_picture", "empty"),
        ({"content": b"GIF89a"}, 415, "unsupported_format", "GIF"),
        ({"content": b"x", "params": {"mode": "live"}}, 400, "bad_option", "'mode'"),
        ({"files": {"file": b"x"}}, 400, "bad_message", "'file'"),
        ({"files": {"baseline": b"x"}}, 400, "bad_picture", "'image'"),
        ({"files": {"image": (None, "a.jpg")}}, 400, "bad_picture", "@"),
        ({"files": [("image", b"x"), ("image", b"y")]}, 400, "bad_message", "twice"),
        ({"files": {"image": b"x", "baseline": b"[" * 9999}}, 400, "bad_baseline", "JSON"),
        ({"files": {"image": b"x", "baseline": b""}}, 400, "bad_baseline", "JSON"),
        ({"files": {"image": b"x", "resting_photo": b"y"}}, 400, "bad_picture", "resting_photo"),
        (
            {"files": dict.fromkeys(["image", "baseline", "resting_photo"], b"x")},
            *(400, "bad_baseline", "not both"),
        ),
        (
            {"content": b"x", "headers": {"Content-Type": "multipart/form-data"}},
            *(400, "bad_message", "boundary"),
        ),
    ],
)
def test_bad_request_is_named(server, request_, status, code, cause):
    response = server.http.post("/v1/analyze", **request_)
    assert (response.status_code, response.json()["code"]) == (status, code)
    assert cause in response.json()["message"]


def test_unknown_routes_answer_in_the_same_form(server):
    assert server.http.get("/v2").json()["code"] == "not_found"
    assert server.http.get("/v1/analyze").json()["code"] == "method_not_allowed"


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    query=st.dictionaries(
        st.sampled_from([*Options.model_fields]), st.text(max_size=4), max_size=1
    ),
    kind=st.sampled_from(["image/png", "multipart/form-data; boundary=b"]),
    length=st.integers(0, 250),
    noise=st.binary(max_size=8),
)
def test_mangled_requests_get_a_documented_answer(server, query, kind, length, noise):
    head = b'--b\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n'
    whole = blank_png() if kind == "image/png" else head + blank_png() + b"\r\n--b--\r\n"
    body = whole[:length] + noise
    headers = {"Content-Type": kind}
    response = server.http.post("/v1/analyze", params=query, content=body, headers=headers)
    assert (response.status_code, response.json()["type"]) in ((200, "result"), (400, "error"))


def test_model_describes_what_results_hold(server):
    model = server.http.get("/v1/model").json()
    face = server.http.post("/v1/analyze", content=clip_jpegs()[0]).json()["faces"][0]
    assert model["targets"] == list(face["aus"]) == list(model["names"])
    assert model["limits"]["max_pixels"] > 8064 * 6048
    assert server.metric("model_info", id=model["id"]) == 1


def test_metrics_count_what_happened(server):
    wanted = [
        ("frames_total", {"interface": "http", "outcome": "result"}),
        ("frames_total", {"interface": "http", "outcome": "error"}),
        ("errors_total", {"code": "bad_picture"}),
        ("faces_total", {}),
        ("stage_seconds_count", {"stage": "decode"}),
        ("latency_seconds_sum", {}),
        *(("latency_seconds_bucket", {"le": bound}) for bound in ("0.005", "0.1", "+Inf")),
    ]
    server.wait_until_empty()
    before = [server.metric(name, **labels) for name, labels in wanted]
    replies = [
        server.http.post("/v1/analyze", content=data).json()
        for data in (clip_jpegs()[0], blank_png(), b"junk")
    ]
    after = [server.metric(name, **labels) for name, labels in wanted]
    totals_s = np.array([reply["latency_ms"]["total"] for reply in replies[:2]]) / 1000
    buckets = [sum(totals_s <= bound) for bound in (0.005, 0.1, np.inf)]
    assert np.subtract(after, before) == pytest.approx([2, 1, 1, 1, 2, totals_s.sum(), *buckets])


def test_openapi_has_every_option_body_and_error(server):
    schema = server.http.get("/openapi.json").json()
    analyze = schema["paths"]["/v1/analyze"]["post"]
    assert [option["name"] for option in analyze["parameters"]] == [
        *(name for name in Options.model_fields if name != "regions"),
        "baseline_face",
        "resting_face",
    ]
    assert {"image/jpeg", "multipart/form-data"} <= set(analyze["requestBody"]["content"])
    assert set(analyze["responses"]) == {"200", "400", "401", "403", "408", "413", "415", "503"}
    referred = set(re.findall(r'"#/components/schemas/(\w+)"', json.dumps(schema)))
    assert {"Result", "Error"} <= referred <= set(schema["components"]["schemas"])


@pytest.mark.parametrize("path", ["/", "/docs"])
def test_pages_load_only_from_the_service(server, path):
    page = server.http.get(path)
    sources = re.findall(r'<(?:script|link)[^>]*(?:src|href)="(?!data:)([^"]+)"', page.text)
    assert sources
    for source in sources:
        assert "//" not in source
        assert server.http.get(page.url.join(source)).status_code == 200


def test_sample_clip_can_be_sought(server):
    response = server.http.get("/sample.mp4", headers={"Range": "bytes=10-99"})
    assert response.status_code == 206
    assert response.content == risorius.SAMPLE_CLIP.read_bytes()[10:100]


def test_scripts_are_javascript_whatever_the_system_says():
    mimetypes.add_type("text/plain", ".js")  # As some programs leave Windows' registry.
    app = make_app(Service(Settings(workers=1)))

    async def fetch(path):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            return (await client.get(f"http://service{path}")).headers["Content-Type"]

    for path in ("/static/main.js", "/static-offline-docs/swagger-ui-bundle.js"):
        assert asyncio.run(fetch(path)).startswith("text/javascript")


def test_one_of_two_faces_is_chosen_for_a_baseline(server):
    one = cv2.imdecode(np.frombuffer(clip_jpegs()[0], np.uint8), cv2.IMREAD_COLOR)
    pair = cv2.imencode(".png", np.hstack([one, one]))[1].tobytes()
    refused = server.http.post("/v1/baseline", content=pair).json()
    assert (refused["code"], "2 faces" in refused["message"]) == ("bad_baseline", True)
    assert server.http.post("/v1/baseline?face=near", content=pair).json()["code"] == "bad_option"
    saved = server.http.post("/v1/baseline?face=left", content=pair).content
    for query, field in (("", {"baseline": saved}), ("resting_face=left", {"resting_photo": pair})):
        url = f"/v1/analyze?max_faces=2&baseline_face=right&{query}"
        faces = server.http.post(url, files={"image": pair, **field}).json()["faces"]
        faces.sort(key=lambda face: face["box"][0])
        assert [face["calibrated"] for face in faces] == [False, True]
