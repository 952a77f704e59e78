"""Do something each time that someone smiles. It needs `risorius serve` to be running.

python examples/smile_to_trigger.py               # the camera
python examples/smile_to_trigger.py --video FILE
"""

import argparse

from risorius.client import Client
from risorius.decode import read_camera, read_video

SMILE = "AU12"


def on_smile(face_id: int, seconds: float) -> None:
    """Put your own action here."""
    print(f"face {face_id} smiled at {seconds:.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Do something each time that someone smiles.")
    parser.add_argument("--video", help="a file to watch in place of the camera")
    parser.add_argument("--url", default="http://127.0.0.1:8000", help="the service's address")
    given = parser.parse_args()

    frames = read_video(given.video) if given.video else read_camera(0)
    mode = "lossless" if given.video else "live"
    with Client(given.url) as client, client.stream(mode=mode, outputs=["events"]) as stream:
        for reply in stream.map((frame.image, frame.timestamp) for frame in frames):
            for event in reply.get("events", []):
                if event["type"] == "au_began" and event["au"] == SMILE:
                    on_smile(event["face_id"], event["onset"])


if __name__ == "__main__":
    main()
