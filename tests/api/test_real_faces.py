"""The shipped weights on held-out labelled faces. These need --data-dir."""

import numpy as np
import pytest

from benchmarks import common
from benchmarks.common import stacked
from mnemoface import Aligner
from mnemoface_core import metrics
from mnemoface_core.morphable import rotations
from mnemoface_datasets.large_pose_300w import read_300w_lp


@pytest.fixture(scope="module")
def frontal(data_dir):
    return common.faces_300w(data_dir, "validation")


@pytest.fixture(scope="module")
def turned(data_dir):
    return [
        label for label in common.aflw(data_dir, "aflw21.json") if abs(label.extras["yaw"]) > 60
    ]


def test_accuracy_holds_from_rough_boxes(aligner, frontal):
    plain, jittered = (
        metrics.nme(
            stacked(common.fitted(aligner, frontal, j), "landmarks"), stacked(frontal, "points")
        ).mean()
        for j in (False, True)
    )
    assert plain < 0.037
    assert jittered < 1.08 * plain


@pytest.mark.parametrize("mode", ["2d", "3d", "both"])
def test_faces_in_profile_are_found(turned, mode):
    results = Aligner(mode).batch(label.image for label in turned)
    assert np.mean([bool(faces) for faces in results]) > 0.85


def test_shut_eyes_close_the_lids(aligner, aligner_3d, data_dir):
    def opening(points):
        gaps = np.linalg.norm(
            points[..., [37, 38, 43, 44], :] - points[..., [41, 40, 47, 46], :], axis=-1
        )
        return gaps.mean(-1) / np.linalg.norm(points[..., 36, :] - points[..., 45, :], axis=-1)

    labels = [
        f for f in common.aflw(data_dir, "merl_rav68.json") if (f.visibility[36:48] == 2).all()
    ]
    labels.sort(key=lambda label: opening(label.points))
    shut, wide = labels[:12], labels[-100:]
    narrow, usual = (
        opening(stacked(common.fitted(aligner, part), "landmarks")) for part in (shut, wide)
    )
    assert np.median(narrow) < 0.4 * np.median(usual)
    blinks = [
        [f.fit.expression["eyeBlinkLeft"] for f in common.fitted(aligner_3d, part)]
        for part in (shut, wide)
    ]
    assert np.median(blinks[0]) > np.median(blinks[1]) + 0.15


def test_the_pose_has_300w_lps_signs(aligner_3d, data_dir):
    labels = [label for label in read_300w_lp(data_dir) if label.split == "validation"]
    labels = [label for label in labels if abs(label.extras["pose"][0]) < 65]
    matrices = np.array([face.fit.pose.matrix for face in common.fitted(aligner_3d, labels)])
    truth = [label.extras["pose"] for label in labels]
    for ours, theirs in zip(rotations.to_euler(matrices).T, np.transpose(truth), strict=True):
        assert np.corrcoef(ours, theirs)[0, 1] > 0.8


def test_a_turned_head_hides_its_far_jaw_and_both_takes_its_outline_from_3d(aligner_3d, turned):
    checked = 0
    for solid, both in zip(
        *(common.fitted(a, turned) for a in (aligner_3d, Aligner("both"))), strict=True
    ):
        if abs(solid.fit.pose.yaw) > 58 and abs(solid.fit.pose.roll) < 20:
            far, near = (np.r_[:5], np.r_[12:17])[:: int(np.sign(solid.fit.pose.yaw))]
            assert not solid.fit.visible[far].any()
            assert solid.fit.visible[near].all()
            np.testing.assert_allclose(both.landmarks[:17], solid.landmarks[:17], atol=1e-3)
            checked += 1
    assert checked > 50
