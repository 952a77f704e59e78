"""How many pixels an AV1 stream holds (AV1 specification, sections 5.3 and 5.5).

libavif decodes whatever an item holds, and only then scales it to the size that the file states.
"""

from collections.abc import Iterator

_SEQUENCE_HEADER, _FRAME_HEADER, _FRAME = 1, 3, 6
_LONGEST_HEADER = 512


class _Bits:
    def __init__(self, data: memoryview) -> None:
        self._value, self._left = int.from_bytes(data), 8 * len(data)

    def take(self, count: int) -> int:
        self._left -= count
        if self._left < 0:
            raise IndexError("the sequence header is incomplete")
        return self._value >> self._left & (1 << count) - 1


def frame_areas(stream: memoryview) -> Iterator[int]:
    """For each unit of the stream, the pixels of the frame that it starts, or 0."""
    at = area = 0
    while at < len(stream):
        head = stream[at]
        at += 2 if head & 0x04 else 1
        length, at = _leb128(stream, at) if head & 0x02 else (len(stream) - at, at)
        kind = head >> 3 & 0x0F
        if kind == _SEQUENCE_HEADER:
            area = _largest_frame(_Bits(stream[at : at + min(length, _LONGEST_HEADER)]))
        yield area if kind in (_FRAME_HEADER, _FRAME) else 0
        at += length


def _leb128(stream: memoryview, at: int) -> tuple[int, int]:
    value = 0
    for place in range(8):
        value |= (stream[at + place] & 0x7F) << 7 * place
        if stream[at + place] < 0x80:
            break
    return value, at + place + 1


def _largest_frame(bits: _Bits) -> int:
    bits.take(4)  # The profile, and whether it is a still.
    if bits.take(1):  # The reduced header has only a level.
        bits.take(5)
    else:
        _skip_operating_points(bits)
    width_bits, height_bits = bits.take(4) + 1, bits.take(4) + 1
    return (bits.take(width_bits) + 1) * (bits.take(height_bits) + 1)


def _skip_operating_points(bits: _Bits) -> None:
    delay_bits = 0
    if bits.take(1):  # Timing.
        bits.take(64)
        if bits.take(1):
            zeros = 0
            while not bits.take(1):
                zeros += 1
            bits.take(zeros if zeros < 32 else 0)
        if bits.take(1):  # A decoder model.
            delay_bits = bits.take(5) + 1
            bits.take(42)
    has_display_delay = bits.take(1)
    for _ in range(bits.take(5) + 1):
        bits.take(12)
        if bits.take(5) > 7:  # Higher levels have a tier.
            bits.take(1)
        if delay_bits and bits.take(1):
            bits.take(2 * delay_bits + 1)
        if has_display_delay and bits.take(1):
            bits.take(4)
