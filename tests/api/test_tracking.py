"""Following faces through frames."""

import cv2
import numpy as np
import pytest

from benchmarks.clips import panned
from helpers import error, eye_distance, resized
from mnemoface import Aligner


@pytest.fixture(scope="module")
def head(portrait):
    return resized(portrait[60:400, 110:420], 0.6)


def stage(head, *places, size=(240, 720)):
    frame = np.full((*size, 3), 110, np.uint8)
    for x, y in ((place, 10) if np.isscalar(place) else place for place in places):
        frame[y : y + head.shape[0], x : x + head.shape[1]] = head
    return frame


def points_of(frames):
    return np.array([frame.faces[0].landmarks for frame in frames])


def ids_of(frames):
    return [[f.track_id for f in sorted(frame.faces, key=lambda f: f.box[0])] for frame in frames]


@pytest.mark.parametrize("mode", ["2d", "3d", "both"])
def test_a_still_face_with_noise_hardly_moves(head, mode):
    frames = list(Aligner(mode).track(panned(head, 0, 40)))
    points = points_of(frames)
    assert np.linalg.norm(np.diff(points, axis=0), axis=-1).mean() / eye_distance(points[0]) < 0.001
    assert [frame.index for frame in frames] == list(range(40))
    if mode != "2d":
        assert np.abs(np.diff([frame.faces[0].fit.pose.yaw for frame in frames])).mean() < 0.15


@pytest.mark.parametrize("speed", [0.2, 8])
def test_a_pan_has_no_lag(aligner, head, speed):
    points = points_of(aligner.track(panned(head, speed, 40)))
    lag = points[..., 0].mean(1) - speed * np.arange(40)
    assert np.abs(lag - aligner(head)[0].landmarks[:, 0].mean()).max() < 0.6


def test_identical_frames_a_cut_an_exit_and_a_return(aligner, head):
    first, second, empty = stage(head, 20), stage(head, 400), stage(head)
    frames = list(aligner.track([first] * 300 + [second] * 3 + [empty] * 9 + [first] * 3))
    assert ids_of(frames) == [[1]] * 300 + [[2]] * 3 + [[]] * 9 + [[3]] * 3
    assert error(frames[299].faces[0].landmarks, aligner(first)[0].landmarks) < 0.002
    assert error(frames[299].faces[0].landmarks, frames[100].faces[0].landmarks) < 0.001


def test_the_second_keeps_its_id_when_the_first_leaves_and_a_third_comes(aligner, head):
    clip = [stage(head, 10, 260)] * 3 + [stage(head, 260)] * 8 + [stage(head, 260, 510)] * 6
    ids = ids_of(aligner.track(clip))
    assert ids[3:11] == [ids[0][1:]] * 8
    assert ids[15:] == [[ids[0][1], 3]] * 2


def test_an_id_outlasts_a_moments_cover(aligner, head):
    clip = [stage(head, 50)] * 3 + [stage(head)] * 2 + [stage(head, 55)]
    assert ids_of(aligner.track(clip)) == [[1]] * 3 + [[]] * 2 + [[1]]


def test_twelve_faces_and_a_limit(aligner, head):
    places = [(200 * x, 210 * y) for x in range(4) for y in range(3)]
    clip = [np.roll(stage(head, *places, size=(640, 840)), 2 * i, 1) for i in range(7)]
    assert [sorted(ids) for ids in ids_of(aligner.track(clip))] == [list(range(1, 13))] * 7
    assert [len(ids) for ids in ids_of(Aligner(max_faces=2).track(clip))] == [2] * 7


def test_a_blink_survives_and_moves_no_other_point(aligner, portrait, face):
    shut = portrait.copy()
    for name in ("left_eye", "right_eye"):
        eye = face.region(name)
        x, y = eye.mean(0).round().astype(int).tolist()
        cv2.ellipse(shut, (x, y), (20, 10), 0, 0, 360, portrait[y + 24, x].tolist(), -1)
        cv2.ellipse(shut, (x, y), (17, 4), 0, 0, 180, (50, 30, 25), 2, cv2.LINE_AA)
    points = points_of(aligner.track([portrait] * 20 + [shut] * 3 + [portrait] * 3))

    def opening(p):
        return (p[..., [40, 41, 46, 47], 1] - p[..., [37, 38, 43, 44], 1]).mean(-1)

    closed = opening(aligner(shut)[0].landmarks)
    assert closed < 0.7 * opening(points[19])
    np.testing.assert_allclose(opening(points[20:23]), closed, atol=1)
    np.testing.assert_allclose(opening(points[23:]), opening(points[19]), atol=1)
    moves = np.linalg.norm(points[20:] - points[19], axis=-1)[:, np.r_[:36, 48:68]]
    assert moves.mean() < 0.005 * eye_distance(points[19])


def test_the_detector_rests_while_a_face_is_followed(head, aligner):
    calls = []
    box = aligner(head)[0].box
    tracker = Aligner(detector=lambda image: calls.append(1) or [box])
    assert ids_of(tracker.track([head] * 20)) == [[1]] * 20
    assert len(calls) == 4


def test_clips_share_no_state_and_a_buffer_may_be_reused(aligner, head):
    def in_one_buffer():
        buffer = stage(head)
        for x in range(0, 30, 5):
            buffer[:] = stage(head, x)
            yield buffer

    first = [frame.to_dict() for frame in aligner.track(in_one_buffer())]
    second = aligner.track((stage(head, x) for x in range(0, 30, 5)), keep_images=True)
    assert [frame.to_dict() for frame in second] == first
    with pytest.raises(TypeError, match="not one image"):
        aligner.track(head)
