import contextlib
import json
import os
import socket
import subprocess
import sys
import time

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import small_data
from ddfa_tf import train as ddfa_train
from mdm_tf import train as mdm_train
from mdm_tf.model import Mdm
from mdm_tf.settings import MdmSettings
from mnemoface.detector import train as detector_train
from mnemoface_core import model_files, replicas
from mnemoface_ops import ExtractPatches

# Most of the time goes into tracing the step, which these shorten. The detector keeps Muon.
_SMALL = (
    *("--map_width=16", "--hidden_units=32", "--crop_size=48", "--face_size=36"),
    *("--nocoarse_step", "--optimizer=adam", "--initial_learning_rate=0.001"),
)
FLAGS = {
    mdm_train: ("--datasets=300w:3,partial.json", "--backgrounds=no_faces", *_SMALL, "--steps=3"),
    ddfa_train: (
        "--datasets=300w_lp",
        "--profiled_faces=0",
        "--backgrounds=",
        *_SMALL,
        "--stages=2",
    ),
    detector_train: ("--datasets=300w", "--width=16", "--deep_width=16", "--average_decay=0.9"),
}
STEPS = 6


@pytest.fixture(scope="module")
def data(tmp_path_factory, face_model):
    root = tmp_path_factory.mktemp("data")
    small_data.write_300w(root)
    small_data.write_scenes(root)
    small_data.write_coco(root / "partial.json", small_data.names(6, 2), unlabelled=range(5))
    stems = [f"AFW_{name}_1_0" for name in small_data.names(8, 2)]
    small_data.write_fits(root / "300W_LP/AFW", stems, face_model)
    return root


def flags(module, data, folder):
    return [
        *("--config=default", *FLAGS[module], f"--data_dir={data}", f"--tfds_dir={data}/.tfds"),
        *("--batch_size=8", f"--max_steps={STEPS}", "--checkpoint_every=1", "--warmup_steps=30"),
        f"--train_dir={folder}",
    ]


def state(folder):
    header, arrays = model_files.read(folder / "checkpoint.npz", None)
    return header["progress"]["step"], arrays


def assert_same_run(folder, other):
    losses = []
    for run in (folder, other):
        events = EventAccumulator(str(run / "summaries")).Reload()
        losses.append(tf.make_ndarray(events.Tensors("loss/total")[-1].tensor_proto))
    assert losses[0] == pytest.approx(losses[1], rel=1e-3)
    (step, arrays), (other_step, other_arrays) = state(folder), state(other)
    assert step == other_step == STEPS
    for name in arrays:
        if name.endswith(("kernel", ".mean", ".variance")):
            np.testing.assert_allclose(arrays[name], other_arrays[name], atol=1e-3, err_msg=name)


@pytest.mark.parametrize("module", [ddfa_train, detector_train], ids=["3ddfa", "detector"])
def test_two_devices_train_as_one_does(module, data, tmp_path):
    module.main(flags(module, data, tmp_path / "one"))
    command = [sys.executable, "-m", module.__name__, *flags(module, data, tmp_path / "two")]
    subprocess.run([*command, "--devices=2"], check=True, timeout=300)
    assert_same_run(tmp_path / "one", tmp_path / "two")


@contextlib.contextmanager
def two_workers(arguments):
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        cluster = {"worker": [f"127.0.0.1:{server.getsockname()[1]}" for server in (a, b)]}
    configs = ({"cluster": cluster, "task": {"type": "worker", "index": i}} for i in (0, 1))
    workers = [
        subprocess.Popen(
            [sys.executable, "-m", "mdm_tf.train", *arguments],
            env={**os.environ, "TF_CONFIG": json.dumps(config)},
        )
        for config in configs
    ]
    try:
        yield workers
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()


def test_two_workers_train_as_one_does_though_they_are_killed(data, tmp_path):
    # Both prepare the same data sets at once, too.
    more = [f"--tfds_dir={tmp_path}/tfds", "--refresh_every=4"]
    arguments = [*flags(mdm_train, data, tmp_path / "two"), *more]
    with two_workers(arguments) as workers:
        while not (tmp_path / "two/checkpoint.npz").exists() or state(tmp_path / "two")[0] < 2:
            assert all(worker.poll() is None for worker in workers)
            time.sleep(0.02)
    assert state(tmp_path / "two")[0] < STEPS
    with two_workers(arguments) as workers:
        assert [worker.wait(300) for worker in workers] == [0, 0]
    mdm_train.main([*flags(mdm_train, data, tmp_path / "one"), *more])
    assert_same_run(tmp_path / "one", tmp_path / "two")


def test_a_cluster_with_parameter_servers_is_refused(monkeypatch):
    monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": {"ps": ["127.0.0.1:1"]}}))
    with pytest.raises(ValueError, match="not ps"):
        replicas.strategy_for.__wrapped__(1)


def test_keras_leaves_xla_off_where_a_gpu_would_turn_it_on(monkeypatch):
    monkeypatch.setattr(
        tf.config, "list_physical_devices", lambda: [tf.config.PhysicalDevice("", "GPU")]
    )
    images, centres = keras.Input((8, 8, 3)), keras.Input((2, 2))
    plain = keras.Sequential([images, keras.layers.Dense(1)])
    patches = keras.Model([images, centres], ExtractPatches(2)(images, centres))
    for model, uses_xla in ((plain, True), (patches, False), (Mdm(MdmSettings()), False)):
        model.compile()
        assert model.jit_compile is uses_xla
