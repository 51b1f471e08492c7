"""The 3D fit, and the meshes and pictures that are made from it."""

import json
import pickle

import cv2
import numpy as np
import pytest
import trimesh
from PIL import Image

from helpers import PORTRAIT, error, files_in, group_photo, resized, wall, warped
from mnemoface import Aligner
from mnemoface_core.morphable import rotations, surface
from mnemoface_core.schemes import IBUG_68
from small_data import save


def angles(face):
    return np.array([face.fit.pose.yaw, face.fit.pose.pitch, face.fit.pose.roll])


def test_the_fit_of_a_frontal_portrait(face, face_3d):
    fit = face_3d.fit
    assert error(face_3d.landmarks, face.landmarks) < 0.06
    np.testing.assert_allclose(fit.landmarks[17:, :2], face_3d.landmarks[17:], atol=1e-3)
    assert fit.landmarks[:, 2].argmax() == 30
    assert fit.visible[17:].all()
    assert np.abs(angles(face_3d)).max() < 15
    np.testing.assert_allclose(rotations.from_euler(angles(face_3d)), fit.pose.matrix, atol=1e-5)
    assert len(fit.expression) == 52
    assert 0 <= fit.expression["jawOpen"] < 0.15
    nearest = np.linalg.norm(fit.landmarks[:, None] - fit.mesh.vertices, axis=-1).min(1)
    assert nearest.max() < 12


def test_both_gives_mdms_points_and_the_3d_fit(portrait, face, face_3d):
    (both,) = Aligner("both")(portrait)
    np.testing.assert_array_equal(both.landmarks, face.landmarks)
    np.testing.assert_array_equal(both.fit.landmarks, face_3d.fit.landmarks)


def test_a_mixed_batch_equals_one_at_a_time(aligner_3d, portrait, face_3d):
    together = aligner_3d.batch([group_photo(portrait), wall(), portrait])
    assert [len(faces) for faces in together] == [3, 0, 1]
    np.testing.assert_allclose(together[2][0].fit.landmarks, face_3d.fit.landmarks, atol=1e-2)


def test_a_fit_pickles_small_and_has_a_plain_form(face_3d):
    stored = pickle.dumps(face_3d)
    assert len(stored) < 300_000
    assert pickle.loads(stored).to_dict() == json.loads(json.dumps(face_3d.to_dict()))
    assert set(face_3d.to_dict()["fit"]) == {"landmarks", "visible", "pose", "expression"}


@pytest.mark.parametrize("degrees", [-25, 50])
def test_a_clockwise_turn_of_the_photo_adds_to_the_roll(aligner_3d, portrait, face_3d, degrees):
    (found,) = aligner_3d(warped(portrait, cv2.getRotationMatrix2D((260, 240), -degrees, 1)))
    assert found.fit.pose.roll - face_3d.fit.pose.roll == pytest.approx(degrees, abs=4)


def test_a_mirrored_photo_gives_the_mirrored_fit(aligner_3d, portrait, face_3d):
    (found,) = aligner_3d(portrait[:, ::-1])
    np.testing.assert_allclose(angles(found), angles(face_3d) * [-1, 1, -1], atol=3)
    points = found.fit.landmarks[list(IBUG_68.mirror)] * [-1, 1, 1] + [portrait.shape[1] - 1, 0, 0]
    assert error(points, face_3d.fit.landmarks) < 0.05


def test_z_doubles_with_x_and_y(aligner_3d, portrait, face_3d):
    (found,) = aligner_3d(resized(portrait, 2))
    ratios = np.ptp(found.fit.landmarks, axis=0) / np.ptp(face_3d.fit.landmarks, axis=0)
    np.testing.assert_allclose(ratios, 2, rtol=0.04)


@pytest.mark.parametrize("kind", ["obj", "ply", "glb"])
def test_a_moved_export_has_the_geometry_and_a_mark_on_its_cheek(
    command, aligner_3d, portrait, tmp_path, kind
):
    marked = cv2.circle(portrait.copy(), (320, 245), 10, (0, 255, 0), -1)
    save(tmp_path / "Zoë's photo.png", marked)
    assert command("align", "Zoë's photo.png", "--mode", "3d", "--save", kind).status == 0
    (tmp_path / "out").rename(tmp_path / "moved")
    mesh = trimesh.load(tmp_path / f"moved/Zoë's photo.{kind}", force="mesh", process=False)
    expected = aligner_3d(marked)[0].fit.mesh
    np.testing.assert_allclose(
        mesh.triangles, (expected.vertices * [1, -1, 1])[expected.triangles], atol=0.01
    )
    seen = surface.draw(expected.vertices, expected.triangles, *portrait.shape[:2])[0]
    assert (mesh.face_normals[seen[seen >= 0], 2] > 0).mean() > 0.97

    colours = (mesh.visual if kind == "ply" else mesh.visual.to_color()).vertex_colors.astype(int)
    green = mesh.vertices[colours[:, 1] - colours[:, 0] > 120]
    assert len(green)
    assert np.linalg.norm(green[:, :2] - (320, -245), axis=1).max() < 16


def test_the_hidden_side_takes_the_seen_sides_colours(portrait, face_3d):
    cut = portrait.copy()[:, :275]
    mesh = face_3d.fit.textured(cut)
    colours = mesh.visual.to_color().vertex_colors[:, :3]
    cheeks = [np.linalg.norm(mesh.vertices[:, :2] - (x, -250), axis=1) < 15 for x in (215, 318)]
    np.testing.assert_allclose(*(colours[cheek].mean(0) for cheek in cheeks), atol=25)


def test_depth_pncc_mask_and_overlay(command, portrait, face_3d, tmp_path):
    assert command("align", PORTRAIT, "--mode=3d", "--save=depth,pncc,mask,overlay").status == 0
    depth, mask, overlay, pncc = (
        Image.open(tmp_path / "out" / n) for n in files_in(tmp_path / "out")
    )
    far, near = (float(depth.text[name]) for name in ("far", "near"))
    x, y, z = face_3d.fit.landmarks[29]
    x, y = round(x), round(y)
    assert far + (depth.getpixel((x, y)) - 1) / 65534 * (near - far) == pytest.approx(z, abs=2)
    assert pncc.getpixel((x, y))[0] == pytest.approx(127, abs=4)
    assert mask.getpixel((x, y)) == 255
    assert not any(np.any(np.asarray(picture)[560:]) for picture in (depth, pncc, mask))
    change = np.abs(np.asarray(overlay).astype(int) - portrait)
    assert change[220:260, 200:230].mean() > 15 > 3 > change[560:].mean()
