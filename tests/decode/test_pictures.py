import io
import struct
import zlib
from functools import cache

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from skimage.data import astronaut

from risorius.decode import decode_picture
from risorius.errors import BadPicture, ClientError, FrameTooLarge, UnsupportedFormat

PHOTO = Image.fromarray(astronaut()[40:200, 160:280])
BGR = np.asarray(PHOTO)[..., ::-1]
FORMATS = ["JPEG", "PNG", "WEBP", "BMP", "TIFF", "HEIF", "AVIF"]

pillow_heif.register_heif_opener()


def encode(picture, kind, **settings):
    file = io.BytesIO()
    if kind == "HEIF":
        settings["enc_params"] = {"preset": "ultrafast"}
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
        ("RGB", "HEIF", {"quality": 95}, 3),
        ("RGBA", "HEIF", {"quality": 95}, 3),
        ("RGB", "HEIF", {"quality": 95, "tile_size": 64}, 3),
        ("RGB", "AVIF", {"quality": 95, "speed": 10}, 3),
        ("CMYK", "TIFF", {"compression": "tiff_lzw"}, 0),
    ],
)
def test_colour_pictures_decode_to_the_same_bgr(mode, kind, settings, tolerance):
    image = decode_picture(encode(PHOTO.convert(mode), kind, **settings))
    assert image.dtype == np.uint8 and image.flags.c_contiguous and image.flags.writeable
    assert difference(image, BGR) <= tolerance


@pytest.mark.parametrize(
    ("mode", "kind"), [("L", "JPEG"), ("L", "PNG"), ("LA", "PNG"), ("L", "HEIF")]
)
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
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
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


def odd_subsampling():
    """Valid, but TurboJPEG has no name for it. Six blocks a unit, as in the 4:2:0 it is made of."""
    data = encode(PHOTO.resize((128, 128)), "JPEG", subsampling=2)
    return data.replace(b"\x03\x01\x22\x00", b"\x03\x01\x14\x00", 1).replace(
        struct.pack(">BHH", 8, 128, 128), struct.pack(">BHH", 8, 256, 64), 1
    )


JPEGS = {
    "plain": encode(PHOTO, "JPEG"),
    "progressive": encode(PHOTO, "JPEG", progressive=True),
    "restarts": encode(PHOTO, "JPEG", restart_marker_rows=1),
    "cmyk": encode(PHOTO.convert("CMYK"), "JPEG"),
    "stray bytes": encode(PHOTO, "JPEG").replace(b"\xff\xda", b"\0\0\0\xff\xda", 1),
    "unknown version": encode(PHOTO, "JPEG").replace(b"JFIF\0\1", b"JFIF\0\7", 1),
    "odd scan header": encode(PHOTO, "JPEG").replace(b"\x11\0\x3f\0", b"\x11\0\0\0", 1),
    "odd subsampling": odd_subsampling(),
}


@pytest.mark.parametrize("name", JPEGS)
@pytest.mark.parametrize("end", [b"", bytes(999), b"spare bytes" * 3 + b"\xff\xd9"], ids=len)
def test_a_jpeg_with_every_pixel_is_read_however_it_ends(name, end):
    expected = np.asarray(Image.open(io.BytesIO(JPEGS[name])).convert("RGB"))[..., ::-1]
    assert difference(decode_picture(JPEGS[name][:-2] + end), expected) < 1


@pytest.mark.parametrize("name", JPEGS)
@pytest.mark.parametrize("end", [b"", b"\xff\xd9", bytes(50_000)], ids=len)
def test_a_jpeg_with_half_its_pixels_missing_is_refused(name, end):
    with pytest.raises(BadPicture, match="cut off or damaged"):
        decode_picture(JPEGS[name][: len(JPEGS[name]) // 2] + end)


def test_a_progressive_jpeg_cut_between_scans_is_refused():
    data = JPEGS["progressive"]
    with pytest.raises(BadPicture, match="scans are missing"):
        decode_picture(data[: data.rindex(b"\xff\xc4")])


def test_a_phone_photo_in_heic_is_turned_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    data = encode(PHOTO, "HEIF", quality=95, exif=exif.tobytes())
    assert b"irot" in data
    assert difference(decode_picture(data), np.rot90(BGR, -1)) < 3


def packed_tiff(samples, bits, photometric):
    """tifffile needs a further package to pack samples, so its header is given packed bytes."""
    file = io.BytesIO()
    tifffile.imwrite(file, samples, photometric=photometric)
    if bits == 16:
        return file.getvalue()
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        page = tiff.pages[0]
        page.tags["BitsPerSample"].overwrite((bits,) * page.samplesperpixel)
        start = page.dataoffsets[0]
    digits = np.unpackbits(samples.astype(">u2").view(np.uint8)).reshape(-1, 16)[:, -bits:]
    packed = np.packbits(digits).tobytes()
    return file.getvalue()[:start] + packed.ljust(samples.nbytes, b"\0")


@pytest.mark.parametrize(("bits", "stored_in"), [(10, 10), (12, 12), (10, 16), (12, 16), (16, 16)])
@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite", "rgb"])
def test_deep_tiffs_give_the_eight_bit_picture(bits, stored_in, photometric):
    expected = BGR if photometric == "rgb" else BGR[..., [1, 1, 1]]
    levels = {"rgb": BGR[..., ::-1], "minisblack": BGR[..., 1], "miniswhite": ~BGR[..., 1]}
    samples = np.round(levels[photometric] / 255 * (2**bits - 1)).astype(np.uint16, order="C")
    assert difference(decode_picture(packed_tiff(samples, stored_in, photometric)), expected) < 0.3


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_white_is_zero_and_turned_at_either_depth(dtype):
    file, samples = io.BytesIO(), (~BGR[..., 1]).astype(dtype) * (np.iinfo(dtype).max // 255)
    tifffile.imwrite(file, samples, photometric="miniswhite", extratags=[(274, "H", 1, 6)])
    assert (decode_picture(file.getvalue()) == np.rot90(BGR[..., 1:2], -1)).all()


def test_a_run_length_bmp_is_read():
    rows = b"".join(bytes([4, level, 0, 0]) for level in (0, 1)) + b"\0\1"
    info = struct.pack("<IiiHHIIiiII", 40, 4, 2, 1, 8, 1, len(rows), 0, 0, 2, 0)
    data = b"BM" + struct.pack("<III", 62 + len(rows), 0, 62) + info + b"\1\2\3\0\7\6\5\0" + rows
    assert decode_picture(data).tolist() == [[[7, 6, 5]] * 4, [[1, 2, 3]] * 4]


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        (b"", BadPicture, "empty"),
        (b"<html>Not found</html>", BadPicture, "not a picture"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", BadPicture, "HEIC picture is cut off"),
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


@cache
def small(kind):
    return encode(PHOTO.reduce(4), kind)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    kind=st.sampled_from(FORMATS),
    changes=st.dictionaries(st.integers(0, 200), st.integers(0, 255), min_size=1, max_size=4),
)
def test_changed_bytes_give_a_picture_or_a_client_error(kind, changes):
    data = bytearray(small(kind))
    for at, value in changes.items():
        data[at] = value
    try:
        image = decode_picture(bytes(data), max_pixels=100_000)
    except ClientError:
        return
    assert image.dtype == np.uint8 and image.shape[2] == 3 and 0 < image.size <= 300_000
