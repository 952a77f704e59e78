"""Cameras on the network: always their newest frame, through any number of lost connections."""

import errno
import logging
import ssl
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress

import av
from av.container import InputContainer
from av.packet import Packet
from av.video.stream import VideoStream

from risorius.decode.addresses import CameraAddress
from risorius.decode.containers import family
from risorius.decode.display import Display
from risorius.decode.headers import MAX_PIXELS
from risorius.decode.pictures import EncodedPicture
from risorius.decode.streams import QUICK_START, own_time_s, video_stream
from risorius.decode.timing import Frame, LazyFrame, LiveClock, Selection
from risorius.decode.video import every_frame
from risorius.decode.window import LazyPicture
from risorius.errors import BadPicture, BadVideo, ClientError

_ONLY_THE_NETWORK = {"protocol_whitelist": "http,https,httpproxy,tcp,tls,rtp,udp,crypto"}
# Over UDP, a lost packet smears the picture for seconds.
_RTSP = {"rtsp_flags": "prefer_tcp", "allowed_media_types": "video"}
_TRUSTED = ssl.get_default_verify_paths().cafile  # Python's, which SSL_CERT_FILE overrules.
_TLS = {"tls_verify": "1"} | ({"ca_file": _TRUSTED} if _TRUSTED else {})
_OPTIONS = {"rtsp": _RTSP, "rtsps": _RTSP | _TLS, "http": {}, "https": _TLS}
_CONNECT_S, _SILENCE_S, _UNDECODED_S = 10.0, 5.0, 30.0
_FIRST_RETRY_S, _LAST_RETRY_S = 0.25, 4.0
_MAX_LAG_S = 0.1  # Frames come in small bursts, and a reader that keeps up should lose none.
_MAX_WAITING = 8
_UNTIMED = ("mpjpeg", "mjpeg", "jpeg_pipe", "image2", "h264", "hevc")  # FFmpeg assumes 25 a second.
_SNAPSHOTS = ("jpeg_pipe", "image2")

_logger = logging.getLogger(__name__)


def read_network_camera(
    address: str | CameraAddress,
    *,
    fps: float | None = None,
    start_s: float = 0.0,
    end_s: float | None = None,
    stop: threading.Event | None = None,
) -> Generator[Frame, None, None]:
    """An `rtsp://` or `http://` camera's frames, timed in seconds from the first.

    Frames that the reader has no time for are left out, and `index` counts them. If the first
    connection fails, `BadVideo` is raised; a later one is made again until `end_s` or `stop`.
    An address that serves a recording is read once, in full.
    """
    address = CameraAddress.parse(address) if isinstance(address, str) else address
    with closing(network_frames(address, Selection(fps, start_s, end_s), stop)) as frames:
        for index, timestamp, picture in frames:
            try:
                image = picture.whole()
            except BadPicture:
                continue
            yield Frame(index, timestamp, image)


def network_frames(
    address: CameraAddress, selection: Selection, stop: threading.Event | None
) -> Generator[LazyFrame, None, None]:
    """A Motion JPEG camera's pictures are not yet decoded, so one may prove to be damaged."""
    container = _connect(address)
    if (container.duration or (container.size or 0) > 0) and not _is_snapshot(container):
        with container:
            yield from every_frame(container, selection, MAX_PIXELS)
        return
    receiver, first = _Receiver(address, container), None
    try:
        while not (stop and stop.is_set()):
            got = receiver.take()
            if (first := first or got) is None:
                continue
            now_s = round((got.timestamp if got else receiver.clock.now_s()) - first.timestamp, 6)
            if selection.is_over(now_s):
                return
            if got and selection.takes(now_s):
                yield LazyFrame(got.index - first.index, now_s, got.picture)
    finally:
        receiver.close()


def _connect(address: CameraAddress) -> InputContainer:
    options = QUICK_START | _ONLY_THE_NETWORK | _OPTIONS[address.url.partition(":")[0]]
    try:
        return av.open(
            address.url, "r", container_options=options, timeout=(_CONNECT_S, _SILENCE_S)
        )
    except av.FFmpegError as error:
        reason = _reason(error)
        if error.errno == errno.EIO and address.name.startswith(("https", "rtsps")):
            reason += "; if its certificate is its own, name a copy of that in SSL_CERT_FILE"
    # Raised out here, so that it has no link to FFmpeg's error, which holds the whole address.
    raise BadVideo(f"the camera cannot be opened: {reason}")


def _reason(error: Exception) -> str:
    if isinstance(error, av.error.HTTPUnauthorizedError):
        return "it refused the user name or password"
    if isinstance(error, av.error.ExitError):
        return "it does not answer"
    if isinstance(error, av.error.InvalidDataError):
        return "what it sends is not video; give the address of its stream, not of its web page"
    return str(error.strerror if isinstance(error, av.FFmpegError) else error)


def _is_snapshot(container: InputContainer) -> bool:
    return container.format.name in _SNAPSHOTS


class _Receiver:
    """A thread that takes frames as they come, so that none grow old in the network's buffers."""

    def __init__(self, address: CameraAddress, container: InputContainer) -> None:
        self._address = address
        self._waiting: deque[LazyFrame] = deque(maxlen=_MAX_WAITING)
        self._news, self._closed = threading.Condition(), threading.Event()
        self._failure: Exception | None = None
        self._count = 0
        self.clock = LiveClock()
        self._thread = threading.Thread(target=self._run, args=(container,), daemon=True)
        self._thread.start()

    def take(self) -> LazyFrame | None:
        """The oldest frame that is still fresh, or None after a short wait."""
        with self._news:
            self._news.wait_for(lambda: self._waiting or self._failure, timeout=0.1)
            while self._waiting:
                got = self._waiting.popleft()
                if not self._waiting or self._waiting[-1].timestamp - got.timestamp < _MAX_LAG_S:
                    return got
        if self._failure:
            raise self._failure
        return None

    def close(self) -> None:
        self._closed.set()
        self._thread.join(0.5)  # On a silent camera it ends later, by its timeout.

    def _run(self, container: InputContainer | None) -> None:
        try:
            while container:
                polled = _is_snapshot(container)
                reason = self._receive(container)
                if not self._count:
                    raise BadVideo(f"the camera sent no frame: {reason}")
                if not (polled or self._closed.is_set()):
                    _logger.warning("Lost %s (%s); trying again", self._address.name, reason)
                container = self._reconnect(announce=not polled)
        except Exception as error:  # The thread's edge: the reader raises it.
            self._failure = error

    def _reconnect(self, *, announce: bool) -> InputContainer | None:
        pause_s = _FIRST_RETRY_S
        while not self._closed.wait(pause_s):
            with suppress(BadVideo):
                container = _connect(self._address)
                if announce:
                    _logger.warning("%s is back", self._address.name)
                return container
            pause_s = min(2 * pause_s, _LAST_RETRY_S)
        return None

    def _receive(self, container: InputContainer) -> str:
        """Until the connection ends. Returns why it did."""
        try:
            with container:
                for received in self._frames(container):
                    with self._news:
                        self._waiting.append(received)
                        self._news.notify()
        except (av.FFmpegError, ClientError) as error:
            return _reason(error)
        return "it ended the stream"

    def _frames(self, container: InputContainer) -> Iterator[LazyFrame]:
        stream = video_stream(container)
        display = Display(stream, MAX_PIXELS)
        self.clock.reconnect()
        heard = time.perf_counter()
        for packet in container.demux(stream):
            if self._closed.is_set():
                return
            if time.perf_counter() - heard > _UNDECODED_S:
                raise BadVideo("none of its frames can be decoded")
            for own_s, picture in _pictures(packet, stream, display):
                if own_s is None and family(stream) == "rtsp":  # As is the first after any gap.
                    continue
                heard, timestamp = time.perf_counter(), self.clock.place(own_s)
                yield LazyFrame(self._count, timestamp, picture)
                self._count += 1


def _pictures(
    packet: "Packet[VideoStream]", stream: VideoStream, display: Display
) -> Iterator[tuple[float | None, LazyPicture]]:
    """Each with the camera's own time, if it gives one. A whole JPEG is kept as it is."""
    is_timed = family(stream) not in _UNTIMED
    if stream.codec_context.name == "mjpeg" and not is_timed and display.aspect() == 1:
        data = bytes(packet).rstrip(b"\0\r\n")
        if data.endswith(b"\xff\xd9"):
            with suppress(BadPicture):
                yield None, EncodedPicture(data)
            return
    with suppress(av.error.InvalidDataError):  # The next key frame mends it.
        for frame in stream.decode(packet):
            if not frame.is_corrupt:
                own_s = own_time_s(frame, stream) if is_timed else None
                yield own_s, display.show(frame, display.aspect())
