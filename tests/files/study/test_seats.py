from risorius.files.study.seats import Seats
from traces import results, traced


def seats(*stays):
    """Each stay is a face's id, its x and its frames."""
    made = list(results([0] * 100))
    for frame, result in enumerate(made):
        [face] = result["faces"]
        here = (stay for stay in stays if frame in stay[2])
        result["faces"] = [{**face, "id": i, "box": [x, 100, 40, 40]} for i, x, _ in here]
    return Seats(traced(made))


def test_a_passer_by_is_not_the_left_one():
    found = seats((0, 200, range(100)), (1, 80, range(100)), (2, 0, range(5)))
    assert [found.faces(side, range(100)) for side in ("left", "right", 2)] == [[1], [0], [2]]


def test_a_neighbour_does_not_stand_in_for_one_who_is_away():
    found = seats((0, 150, range(100)), (1, 40, range(50)))
    assert [found.faces(side, range(60, 100)) for side in ("left", "right")] == [[], [0]]


def test_everyone_who_takes_a_seat_is_given_apart():
    found = seats((0, 250, range(100)), (1, 40, range(50)), (2, 45, range(55, 100)))
    assert found.faces("left", range(100)) == [1, 2] and found.faces("left", range(60, 99)) == [2]
