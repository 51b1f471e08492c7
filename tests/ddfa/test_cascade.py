import numpy as np
import tensorflow as tf

from ddfa_tf import paf, train
from ddfa_tf.model import Ddfa
from ddfa_tf.pncc import Pncc
from ddfa_tf.settings import DdfaSettings
from mnemoface_core.flags import parse_flags
from mnemoface_core.graphs import freeze
from mnemoface_core.morphable.face_model import FaceModel
from mnemoface_core.morphable.fitting import posed
from mnemoface_core.resampling import View


def test_paper_flags_build_the_published_design():
    arguments = ["--config=paper", "--data_dir=.", "--train_dir=x"]
    settings, _, lessons, _, cost, *_ = parse_flags(arguments, "", train.GROUPS, train.CONFIGS)
    model = Ddfa(settings, FaceModel.load())
    assert (cost.cost, lessons.regeneration, len(model.stages)) == ("owpdc", True, 3)
    for stage in model.stages:
        assert (len(stage.pncc.stack.convs), stage.pncc.stack.pools) == (5, 4)
        assert (len(stage.paf.stack.convs), stage.paf.stack.pools, stage.paf.inputs) == (3, 3, 75)
    crops = tf.constant(np.random.default_rng(0).integers(0, 256, (2, 200, 200, 3), np.uint8))
    frozen = freeze(lambda x: model(x).parameters, tf.TensorSpec([None, 200, 200, 3], tf.uint8))
    assert frozen(crops).shape == (2, 3, 257)
    np.testing.assert_allclose(frozen(crops), model(crops).parameters, atol=2e-3)


def test_the_pncc_shows_each_points_place_on_the_mean_head(face_model):
    parameters = posed(face_model, np.array([[25, 0, 0]]))
    (picture,) = Pncc("pncc", face_model, View(200, 100.0))(tf.constant(parameters)).numpy()
    rows = [24, 28, 30, 57]
    x, y = (face_model.project_fixed(parameters)[0, rows, :2] * 100 + 99.5).round().astype(int).T
    np.testing.assert_allclose(
        picture[y, x], face_model.landmarks.of(face_model.ncc)[rows], atol=0.03
    )
    assert not picture[0, 0].any()


def test_the_paf_halves_the_responses_of_anchors_that_face_away(face_model):
    settings = DdfaSettings(crop_size=200, face_size=60, paf_from="picture")
    stream = paf.PictureStream("paf", paf.Anchors(face_model, face_model.anchors, settings), 5)
    parameters = tf.constant(posed(face_model, np.array([[70, 0, 0]])))
    (responses,) = stream.responses(tf.ones([1, 200, 200, 3]), parameters, "float32").numpy()
    assert responses.shape[:2] == (64, 64)
    assert responses[30, 55].any()
    np.testing.assert_allclose(2 * responses[30, 8], responses[30, 55], atol=1e-5)
