import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from risorius.decode import decode_picture, read_header
from risorius.errors import BadPicture, FrameTooLarge, UnsupportedFormat

pillow_heif.register_heif_opener()


def flat(kind, size=(96, 64), mode="RGB", **settings):
    file = io.BytesIO()
    Image.new(mode, size).save(file, kind, **settings)
    return file.getvalue()


def with_scans(count, side, between=b""):
    data = flat("JPEG", (64, 64), "L", progressive=True)
    data = data.replace(struct.pack(">BHH", 8, 64, 64), struct.pack(">BHH", 8, side, side), 1)
    return data[:-2] + (between + data[data.rindex(b"\xff\xda") : -2]) * count + data[-2:]


def with_chunks(name, body, count):
    chunk = struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
    data = flat("PNG")
    return data[:33] + chunk * count + data[33:]


def with_tags(layout, **values):
    file = io.BytesIO()
    tifffile.imwrite(file, np.zeros((64, 96), np.uint8), compression="zlib", **layout)
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        for name, value in values.items():
            tiff.pages[0].tags[name].overwrite(value, dtype="I")
    return file.getvalue()


def with_large_tiles():
    data = flat("HEIF", (256, 256), tile_size=64)
    tile, large = (b"ispe" + struct.pack(">III", 0, side, side) for side in (64, 4000))
    return data.replace(tile, large)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [(kind, {}) for kind in ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "HEIF", "AVIF")]
    + [("WEBP", {"lossless": True}), ("WEBP", {"xmp": b"<x/>"}), ("TIFF", {"big_tiff": True})],
)
def test_every_format_gives_its_size_from_any_buffer(kind, settings):
    data = flat(kind, **settings)
    header = read_header(data)
    assert (header.width, header.height) == (96, 64)
    assert header.cost_s > 0 and header.memory_bytes >= 96 * 64 * 3
    assert read_header(memoryview(bytearray(data))) == header


def test_cost_grows_with_pixels_and_scans_not_only_bytes():
    small, large, layered = (
        read_header(with_scans(count, side)).cost_s
        for count, side in [(0, 400), (0, 4000), (60, 4000)]
    )
    assert 50 * small < large < layered / 3


BOMBS = {
    "scans": (lambda: with_scans(2000, 8000), "over 20 scans"),
    "scans of a small picture": (lambda: with_scans(200, 640), "over 100 scans"),
    "scans behind a false end": (lambda: with_scans(99, 8000, b"\xff\xfe\0\4\xff\xd9"), "scans"),
    "segments": (lambda: b"\xff\xd8" + b"\xff\xfe\0\2" * 9999 + flat("JPEG")[2:], "segments"),
    "chunks": (lambda: with_chunks(b"abCd", b"", 80_000), "chunks"),
    "profiles": (lambda: with_chunks(b"iCCP", b"a\0\0" + zlib.compress(bytes(9**6)), 999), "notes"),
    "one column": (lambda: flat("PNG", (1, 70_000), "1"), "a side"),
    "a vast tile": (
        lambda: with_tags({"tile": (64, 96)}, TileWidth=32_768, TileLength=32_768),
        "tiles and layers",
    ),
    "strips": (lambda: with_tags({}, StripOffsets=(8,) * 70_000), "strips"),
    "overlapping tiles": (with_large_tiles, "tiles and layers"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_picture_built_to_take_long_is_refused(name):
    make, message = BOMBS[name]
    with pytest.raises(FrameTooLarge, match=message):
        decode_picture(make())


def test_strips_that_share_their_bytes_are_refused():
    with pytest.raises(BadPicture, match="longer than the file"):
        decode_picture(with_tags({"rowsperstrip": 1}, StripByteCounts=(900,) * 64))


def test_a_second_png_header_cannot_change_the_size():
    with pytest.raises(BadPicture, match="two headers"):
        decode_picture(with_chunks(b"IHDR", struct.pack(">IIBBBBB", 9000, 9000, 8, 2, 0, 0, 0), 1))


@pytest.mark.parametrize("animated", [False, True], ids=["short header", "full header"])
def test_an_avif_is_judged_by_its_stream_not_by_the_size_it_states(animated):
    more = {"save_all": True, "append_images": [Image.new("RGB", (320, 200), "red")]}
    data = flat("AVIF", (320, 200), speed=10, **(more if animated else {}))
    data = data.replace(b"moov", b"free").replace(struct.pack(">II", 320, 200), b"\0\0\0\x08" * 2)
    header = read_header(data, thorough=True)
    assert (header.width, header.height, header.coded_pixels) == (8, 8, 320 * 200)


@pytest.mark.parametrize("kind", ["WEBP", "AVIF"])
def test_an_animation_is_not_taken_for_its_first_frame(kind):
    data = flat(kind, save_all=True, append_images=[Image.new("RGB", (96, 64), "red")])
    with pytest.raises(UnsupportedFormat, match="animated"):
        read_header(data)


def test_arithmetic_coding_is_refused():
    with pytest.raises(UnsupportedFormat, match="arithmetic"):
        read_header(flat("JPEG").replace(b"\xff\xc0", b"\xff\xc9", 1))


def test_a_clip_appended_to_a_photo_is_not_counted_as_scans():
    data = flat("JPEG", progressive=True) + b"\xff\xda\0\2" * 500
    assert decode_picture(data).shape == (64, 96, 3)


def test_reading_headers_loads_no_decoder():
    code = "import sys, risorius.decode; print({'numpy', 'cv2', 'PIL', 'av'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


_PEAK = """
import re, sys
from pathlib import Path
from risorius.decode import decode_picture
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
data, before = sys.stdin.buffer.read(), peak()
decode_picture(data)
print((peak() - before) * 1024)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize(("mode", "copies"), [("1", 1.6), ("RGBA", 2.6)])
def test_a_large_picture_is_not_copied_over_and_over(mode, copies):
    data = flat("PNG", (4000, 3000), mode, compress_level=1)
    peak = int(subprocess.check_output([sys.executable, "-c", _PEAK], input=data))
    assert peak < copies * 4000 * 3000 * 3
    assert peak == pytest.approx(read_header(data).memory_bytes, rel=0.25)
