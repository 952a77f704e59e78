import pytest

from risorius.decode.addresses import CameraAddress, is_address
from risorius.errors import BadOption


@pytest.mark.parametrize(
    ("text", "name", "url"),
    [
        ("RTSP://cam:554/a/b.sdp", "rtsp://cam:554/a/b.sdp", "rtsp://cam:554/a/b.sdp"),
        ("rtsp://me:pw@[::1]/a", "rtsp://[::1]/a", "rtsp://me:pw@[::1]/a"),
        ("rtsp://me:p@s/s#1?@cam/a", "rtsp://cam/a", "rtsp://me:p%40s%2Fs%231%3F@cam/a"),
        ("rtsp://me:12/34@cam", "rtsp://cam", "rtsp://me:12%2F34@cam"),
        ("rtsp://me:p%40s@cam/a", "rtsp://cam/a", "rtsp://me:p%40s@cam/a"),
        ("http://cam/v.cgi?pwd=p@ss", "http://cam/v.cgi", "http://cam/v.cgi?pwd=p@ss"),
        ("rtsp://cam/user=a&password=pw&ch=1", "rtsp://cam", "rtsp://cam/user=a&password=pw&ch=1"),
        ("rtsp:/me:pw@cam/a", "rtsp://cam/a", "rtsp://me:pw@cam/a"),
    ],
)
def test_the_name_holds_no_secret_and_the_url_all_of_it(text, name, url):
    address = CameraAddress.parse(text)
    assert (address.name, address.url) == (name, url)
    assert repr(address) == f"CameraAddress(name={name!r})"


@pytest.mark.parametrize(
    "text", ["rtps://me:secret@cam/a", "rtsp://me:secret", "rtsp://me:secret@"]
)
def test_a_mistyped_address_is_not_repeated(text):
    with pytest.raises(BadOption, match="a camera's address") as raised:
        CameraAddress.parse(text)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("text", ["C:/videos/a.mp4", "C:\\a.mp4", "take:1.mp4", "camera:1"])
def test_file_names_are_no_addresses(text):
    assert not is_address(text)
