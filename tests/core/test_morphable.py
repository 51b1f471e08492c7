import numpy as np
import pytest
import tensorflow as tf

from helpers import random_parameters
from mnemoface_core import frames
from mnemoface_core.morphable import geometry, rotations, surface
from mnemoface_core.morphable.face_model import SHIPPED_FACE_MODEL, FaceModel
from mnemoface_core.morphable.fitting import fit_landmarks, posed
from mnemoface_core.morphable.markers import Markers
from mnemoface_core.morphable.profiling import profile
from mnemoface_core.schemes import IBUG_68

POSES = [(0, 0, 0), (35, -20, 10), (-70, 15, -25), (85, 5, 5)]
MIRROR = list(IBUG_68.mirror)


def angles_of(parameters):
    return rotations.to_euler(rotations.unit_matrix(parameters[..., :4]))


def test_the_shipped_face_model_is_whole_and_survives_storing(tmp_path):
    model = FaceModel.load()
    assert SHIPPED_FACE_MODEL.stat().st_size <= 8e6
    assert (model.identities, len(model.expressions), model.parameter_count) == (199, 52, 257)
    assert len(model.vertices.mean) >= 3000
    assert (len(model.landmarks.weights), len(model.anchors.weights)) == (68, 64 * 64)
    model.save(tmp_path / "copy.npz")
    np.testing.assert_array_equal(
        FaceModel.load(tmp_path / "copy.npz").vertices.basis, model.vertices.basis
    )


def test_a_quaternion_turns_and_scales():
    quarter_about_z = np.array([2.0, 0, 0, 2])
    np.testing.assert_allclose(rotations.scaled_matrix(quarter_about_z) @ [1, 0, 0], [0, 8, 0])


@pytest.mark.parametrize(
    ("angles", "before", "after"),
    [
        ((90, 0, 0), (0, 0, 1), (-1, 0, 0)),
        ((0, 90, 0), (0, 0, 1), (0, 1, 0)),
        ((0, 0, 90), (0, 1, 0), (1, 0, 0)),
    ],
)
def test_the_angles_signs(angles, before, after):
    np.testing.assert_allclose(rotations.from_euler(np.array(angles)) @ before, after, atol=1e-9)


def test_angles_go_round():
    angles = np.random.default_rng(0).uniform(-1, 1, (200, 3)) * (179, 89, 179)
    quaternions = rotations.to_quaternions(rotations.from_euler(angles))
    assert (quaternions[:, 0] >= 0).all()
    np.testing.assert_allclose(angles_of(3 * quaternions), angles, atol=1e-6)


@pytest.mark.parametrize("yaw", [90, -90])
def test_a_full_profile_keeps_its_rotation(yaw):
    matrix = rotations.from_euler(np.array([yaw, 20, -30]))
    angles = rotations.to_euler(matrix)
    assert (angles[0], angles[2]) == pytest.approx((yaw, 0))
    np.testing.assert_allclose(rotations.from_euler(angles), matrix, atol=1e-7)


def test_arrays_and_tensors_agree_and_the_jacobian_is_the_gradient(face_model):
    parameters, space = random_parameters(face_model, POSES), face_model.space(face_model.landmarks)
    tensor = tf.constant(parameters)
    outline = face_model.project_outline(tensor)
    np.testing.assert_allclose(outline, face_model.project_outline(parameters), atol=1e-5)
    weights = np.random.default_rng(0).normal(size=(68, 2)).astype(np.float32)
    with tf.GradientTape() as tape:
        tape.watch(tensor)
        total = geometry.project(tensor, space)[..., :2] * weights
    ours = geometry.jacobian(parameters, space.shape(parameters[:, 6:]), space.basis)
    np.testing.assert_allclose(
        (ours * weights).sum((2, 3)), tape.gradient(total, tensor), atol=1e-4
    )


def test_moving_the_parameters_moves_the_points(face_model):
    parameters, frame = (
        random_parameters(face_model, POSES),
        np.array([30 + 50j, 80 * np.exp(2.8j)]),
    )
    moved = geometry.moved(parameters, *frames.to_points(frame))
    before, after = face_model.project_fixed(parameters), face_model.project_fixed(moved)
    np.testing.assert_allclose(after[..., :2], frames.to_picture(frame, before[..., :2]), atol=1e-3)
    np.testing.assert_allclose(after[..., 2], 80 * before[..., 2], atol=1e-3)
    np.testing.assert_allclose(geometry.in_frames(moved, frame), parameters, atol=1e-5)


def test_mirrored_parameters_give_mirrored_points(face_model):
    parameters = random_parameters(face_model, POSES)
    others = geometry.mirrored(parameters, face_model.coefficient_mirror)
    expected = face_model.project_fixed(parameters)[:, MIRROR] * [-1, 1, 1]
    np.testing.assert_allclose(face_model.project_fixed(others), expected, atol=0.006)


@pytest.mark.parametrize("roll", [0, 100])
def test_the_far_jaw_marches_to_the_outline_and_is_hidden(face_model, roll):
    (parameters,) = posed(face_model, np.array([[50, 0, 0]]))
    turn = np.array([0j, np.exp(1j * np.radians(roll))])
    rolled = geometry.moved(parameters, *frames.to_points(turn))
    fixed, outline = (
        face_model.project_fixed(parameters),
        frames.to_face(turn, face_model.project_outline(rolled)),
    )
    np.testing.assert_allclose(outline[8:], fixed[8:, :2], atol=1e-5)
    assert (outline[:5, 0] < fixed[:5, 0] - 0.05).all()
    vertices = geometry.project(parameters, face_model.vertices)
    level = np.abs(vertices[:, 1] - outline[4, 1]) < 0.02
    assert outline[4, 0] < vertices[level, 0].min() + 0.12  # The lips reach farther than the cheek.
    seen = surface.are_seen(fixed, vertices, face_model.triangles)
    assert not seen[:5].any()
    assert seen[[*range(9, 17), 30, 45, 54]].all()


def test_a_frontal_face_hides_no_landmark(face_model):
    (parameters,) = posed(face_model, np.zeros((1, 3)))
    vertices = geometry.project(parameters, face_model.vertices)
    assert surface.are_seen(
        face_model.project_fixed(parameters), vertices, face_model.triangles
    ).all()


@pytest.mark.parametrize(
    ("name", "upper", "lower", "sign"), [("jawOpen", 62, 66, 1), ("eyeBlinkLeft", 43, 47, -1)]
)
def test_expressions_move_their_landmarks(face_model, name, upper, lower, sign):
    parameters = posed(face_model, np.zeros((2, 3)))
    parameters[1, 6 + face_model.identities + face_model.expressions.index(name)] = 0.7
    y = face_model.project_fixed(parameters)[..., 1]
    assert sign * np.diff(y[:, lower] - y[:, upper])[0] > 0.04


@pytest.mark.parametrize(
    ("used", "degrees", "distance"), [(slice(68), 3, 2), (slice(68, None), 6, 4)]
)
def test_the_fitter_recovers_a_face_from_the_points_that_are_seen(
    face_model, used, degrees, distance
):
    truth = geometry.moved(
        random_parameters(face_model, POSES[:3]), np.array([90, 70]), np.array([100, 0])
    )
    markers = Markers.of(face_model, on_outline=True)
    labelled = np.zeros((3, 89), bool)
    labelled[:, used] = (geometry.facing(truth, markers.normals) > -0.3)[:, used]
    points = np.where(labelled[..., None], markers.project(truth), np.nan)
    fits = fit_landmarks(face_model, markers, points, labelled)
    assert np.abs(angles_of(fits) - POSES[:3]).mean() < degrees
    misses = face_model.project_fixed(fits) - face_model.project_fixed(truth)
    assert np.linalg.norm(misses[..., :2], axis=-1).mean() < distance
    assert (fits >= face_model.bounds[0]).all()


def test_profiling_carries_the_skin_along_and_fills_the_background(face_model):
    before = geometry.moved(
        posed(face_model, np.array([[15, 5, 0]]))[0], np.array([128, 128]), np.array([110, 0])
    )
    image = np.full((256, 256, 3), 90, np.uint8)
    x, y = face_model.project_fixed(before)[45, :2].round().astype(int)
    image[y - 2 : y + 3, x - 2 : x + 3] = 255
    turned, after = profile(image, before.astype(np.float32), face_model, yaw=65)
    np.testing.assert_allclose(angles_of(after), (65, 5, 0), atol=1e-3)
    assert turned.min() == 90
    mark = np.argwhere(turned[..., 0] > 200).mean(0)[::-1]
    np.testing.assert_allclose(mark, face_model.project_fixed(after)[45, :2], atol=2)
