import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from skimage.data import astronaut

from risorius.decode import decode_picture
from risorius.errors import BadPicture, ClientError, FrameTooLarge, UnsupportedFormat

PHOTO = Image.fromarray(astronaut()[40:200, 160:280])
BGR = np.asarray(PHOTO)[..., ::-1]
FORMATS = ["JPEG", "PNG", "WEBP", "BMP", "TIFF"]


def encode(picture, kind, **settings):
    file = io.BytesIO()
    picture.save(file, kind, **settings)
    return file.getvalue()


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


@pytest.mark.parametrize(
    ("mode", "kind", "settings", "tolerance"),
    [
        ("RGB", "JPEG", {"quality": 95}, 3),
        ("RGB", "JPEG", {"quality": 95, "progressive": True}, 3),
        ("CMYK", "JPEG", {"quality": 95}, 3),
        ("RGB", "PNG", {}, 0),
        ("RGBA", "PNG", {}, 0),
        ("P", "PNG", {"transparency": bytes([128] * 8)}, 16),
        ("RGBA", "WEBP", {"lossless": True}, 0),
        ("RGB", "WEBP", {"quality": 95}, 3),
        ("RGB", "BMP", {}, 0),
        ("CMYK", "TIFF", {"compression": "tiff_lzw"}, 0),
    ],
)
def test_colour_pictures_decode_to_the_same_bgr(mode, kind, settings, tolerance):
    image = decode_picture(encode(PHOTO.convert(mode), kind, **settings))
    assert image.dtype == np.uint8 and image.flags.c_contiguous and image.flags.writeable
    assert difference(image, BGR) <= tolerance


@pytest.mark.parametrize(("mode", "kind"), [("L", "JPEG"), ("L", "PNG"), ("LA", "PNG")])
def test_grey_pictures_get_three_channels(mode, kind):
    expected = np.dstack([np.asarray(PHOTO.convert("L"))] * 3)
    data = encode(PHOTO.convert(mode), kind, quality=98)
    assert difference(decode_picture(data), expected) < 1


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize("channels", [[0], [0, 1, 2]])
def test_sixteen_bits_are_scaled_to_eight(suffix, channels):
    data = cv2.imencode(suffix, BGR[..., channels].astype(np.uint16) * 257)[1].tobytes()
    assert (decode_picture(data) == BGR[..., channels]).all()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_exif_orientation_is_applied(kind, orientation):
    tagged = PHOTO.copy()
    exif = tagged.getexif()
    exif[0x0112] = orientation
    data = encode(PHOTO, kind, exif=exif.tobytes(), **({} if kind == "TIFF" else {"quality": 95}))
    expected = np.asarray(ImageOps.exif_transpose(tagged))[..., ::-1]
    assert difference(decode_picture(data), expected) < 3


def test_unreadable_exif_leaves_the_picture_as_stored():
    data = encode(PHOTO, "JPEG", quality=95, exif=b"Exif\0\0nonsense")
    assert difference(decode_picture(data), BGR) < 3


def test_stray_bytes_between_jpeg_segments_do_no_harm():
    data = encode(PHOTO, "JPEG")
    stray = data.replace(b"\xff\xda", b"\0\0\0\xff\xda", 1)
    assert difference(decode_picture(stray), decode_picture(data)) < 0.5


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("share", [0.01, 0.5, 0.95])
def test_cut_off_pictures_are_refused(kind, share):
    data = encode(PHOTO, kind)
    with pytest.raises(BadPicture, match="cut off or damaged"):
        decode_picture(data[: max(int(len(data) * share), 12)])


def test_cut_off_jpeg_with_an_end_marker_is_refused():
    data = encode(PHOTO, "JPEG")
    with pytest.raises(BadPicture, match="cut off or damaged"):
        decode_picture(data[: len(data) // 2] + b"\xff\xd9")


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        (b"", BadPicture, "empty"),
        (b"<html>Not found</html>", BadPicture, "not a picture"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", UnsupportedFormat, "HEIC"),
        (encode(PHOTO, "GIF"), UnsupportedFormat, "GIF"),
        (encode(PHOTO.convert("F"), "TIFF"), UnsupportedFormat, "32-bit"),
    ],
    ids=["empty", "junk", "heic", "gif", "float"],
)
def test_refusals_name_the_cause(data, error, message):
    with pytest.raises(error, match=message):
        decode_picture(data)


@pytest.mark.parametrize("kind", FORMATS)
def test_the_pixel_limit_is_exact(kind):
    data = encode(PHOTO, kind)
    assert decode_picture(data, max_pixels=120 * 160).shape == (160, 120, 3)
    with pytest.raises(FrameTooLarge, match="120x160"):
        decode_picture(data, max_pixels=120 * 160 - 1)


def test_the_size_comes_from_the_header_alone():
    png = encode(PHOTO, "PNG")
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + png[24:29]
    with pytest.raises(FrameTooLarge, match="60000x60000"):
        decode_picture(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    kind=st.sampled_from(FORMATS),
    changes=st.dictionaries(st.integers(0, 200), st.integers(0, 255), min_size=1, max_size=4),
)
def test_changed_bytes_give_a_picture_or_a_client_error(kind, changes):
    data = bytearray(encode(PHOTO.reduce(4), kind))
    for at, value in changes.items():
        data[at] = value
    try:
        image = decode_picture(bytes(data), max_pixels=100_000)
    except ClientError:
        return
    assert image.dtype == np.uint8 and image.shape[2] == 3 and 0 < image.size <= 300_000
