from risorius.server.budget import Budget
from risorius.server.stream.inbox import Arrival, Fault, Inbox


def make_inbox(mode, max_frame_bytes):
    return Inbox(mode, max_frame_bytes, Budget(100, 1).account())


def pictures(inbox):
    return [entry.picture for entry in inbox.entries if isinstance(entry, Arrival)]


def test_newest_live_frame_wins_but_not_over_the_one_in_hand():
    inbox = make_inbox("live", 10)
    inbox.put_picture(b"a")
    in_hand = inbox.take()
    for picture in (b"b", b"c", b"d"):
        inbox.put_picture(picture)
    assert (in_hand.picture, pictures(inbox)) == (b"a", [None, None, b"d"])
    assert not inbox.is_full


def test_command_keeps_the_frame_before_it():
    inbox = make_inbox("live", 10)
    inbox.put_picture(b"a")
    inbox.put_text('{"type": "get_baseline"}')
    inbox.put_picture(b"b")
    assert pictures(inbox) == [b"a", b"b"]


def test_oversized_picture_does_not_replace_a_good_one():
    inbox = make_inbox("live", 1)
    inbox.put_picture(b"a")
    inbox.put_picture(b"bb")
    assert pictures(inbox) == [b"a"]
    assert (inbox.entries[1].frame, inbox.entries[1].error.code) == (1, "frame_too_large")


def test_lossless_inbox_fills_and_empties():
    inbox = make_inbox("lossless", 10)
    inbox.put_picture(b"a")
    inbox.put_picture(b"b")
    assert inbox.is_full
    inbox.take()
    assert not inbox.is_full


def test_flood_that_reaches_no_worker_is_slowed():
    inbox = make_inbox("live", 10)
    for _ in range(5000):
        inbox.put_text("{")
        inbox.take()
    assert inbox.pause_s > 0


def test_resting_photo_without_a_photo_is_an_error():
    inbox = make_inbox("lossless", 10)
    inbox.put_text('{"type": "resting_photo", "id": 3}')
    inbox.put_text('{"type": "frame", "timestamp": 1}')
    inbox.put_picture(b"a")
    fault, frame = inbox.entries
    assert isinstance(fault, Fault)
    assert (fault.id, frame.number, frame.timestamp) == (3, 0, 1)


def test_pictures_count_against_the_budget_until_dropped_or_answered():
    budget = Budget(100, 1)
    inbox = Inbox("live", 10, budget.account())
    inbox.put_picture(b"a")
    inbox.take()
    inbox.put_picture(b"bb")
    inbox.put_picture(b"cccc")
    assert budget.held_bytes == 5
    inbox.release()
    assert budget.held_bytes == 4
    inbox.clear()
    assert budget.held_bytes == 0


def test_region_takes_the_place_of_a_region_but_not_of_a_whole_frame():
    inbox = make_inbox("live", 10)
    for picture in (b"part 1", b"whole", b"part 2", b"part 3"):
        if picture != b"whole":
            inbox.put_text('{"type": "frame", "region": [0, 0, 16, 16]}')
        inbox.put_picture(picture)
    assert pictures(inbox) == [None, b"whole", None, b"part 3"]
    assert inbox.entries[-1].region == [0, 0, 16, 16]
