import numpy as np
import pytest
import tensorflow as tf

import small_data
from mnemoface_core import boxes, frames
from mnemoface_core.resampling import View
from mnemoface_core.schemes import IBUG_68
from mnemoface_datasets import backgrounds, warps
from mnemoface_datasets.face_banks import face_banks
from mnemoface_datasets.face_sampler import FaceSampler, batch_counts
from mnemoface_datasets.randomness import Random, seeded_batches

VIEW = View(128, 80.0)


def marked_faces(mirror):
    """Sixteen drawn crops, and their points. The subject's right eye corner is marked blue."""
    image, points = small_data.drawn_face(0, 256)
    x, y = points[36].round().astype(int)
    image[y - 3 : y + 4, x - 3 : x + 4] = (0, 0, 255)
    example = {"image": image, "points": points, "visibility": np.full(68, 2)}
    sampler = FaceSampler(face_banks([[example] * 2], View(200, 100.0), mirror), [16], mirror)
    rng = Random(0, tf.constant(0))
    faces = sampler.draw(rng, stretch=0.05)
    turned = warps.similarity(tf.ones(16), rng.normal([16], 0.2), rng.normal([16, 2], 0.05))
    shapes = warps.transform(tf.linalg.inv(turned), faces.shapes).numpy()
    return sampler.crop(faces, turned, VIEW).numpy(), shapes * VIEW.face + (VIEW.size - 1) / 2


@pytest.mark.parametrize(("mirror", "expected"), [(IBUG_68.mirror, {36, 45}), (None, {36})])
def test_mirroring_re_indexes_the_points_and_needs_a_map(mirror, expected):
    marked = set()
    for crop, points in zip(*marked_faces(mirror), strict=True):
        mark = np.argwhere(crop[..., 2] - crop[..., 0] > 150).mean(0)[::-1]
        distances = np.linalg.norm(points - mark, axis=1)
        assert distances.min() < 0.8
        assert points[36, 0] < points[45, 0]
        marked.add(int(distances.argmin()))
    assert marked == expected


def test_a_batch_depends_on_its_seed_and_step_alone():
    def draws(seed, first):
        batches = seeded_batches(lambda rng: rng.uniform([]), seed, first)
        return list(batches.take(4).as_numpy_iterator())

    assert draws(1, 0)[2:] == draws(1, 2)[:2]
    assert len({*draws(1, 0), *draws(2, 0)}) == 8


def test_batch_counts_follow_the_shares_and_leave_none_out():
    assert batch_counts([0.5, 0.49, 0.01], 9) == [4, 4, 1]


def test_hard_backgrounds_are_the_best_scored_places_away_from_faces():
    face = np.array([[200.0, 0, 300, 100]])
    scenes = [{"image": np.zeros((100, 300, 3), np.uint8), "boxes": face}] * 5

    def judge(images, placed):
        moved = placed + np.array([20, 0])
        return moved, moved[:, 0].real

    hard = backgrounds.hard_places(scenes, judge, 3, seed=0)
    assert len(hard) == 3
    assert (hard[:, 1] > 140).all()
    corners = frames.to_picture(frames.to_complex(hard[:, 1:].reshape(3, 2, 2)), small_data.SHAPE)
    assert (boxes.overlap(boxes.around(corners), face) < 0.025).all()
