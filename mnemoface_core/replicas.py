"""Training on several devices: each replica takes a part of one batch, and all take one step."""

import functools
from typing import Any

import tensorflow as tf


@functools.cache
def strategy_for(devices: int) -> tf.distribute.Strategy:
    """For so many of this host's devices, and the workers that TF_CONFIG names.

    Call it before TensorFlow runs any op. A host without a GPU divides its CPU.
    """
    cluster = tf.distribute.cluster_resolver.TFConfigClusterResolver().cluster_spec()
    if others := set(cluster.jobs) - {"chief", "worker"}:
        raise ValueError(f"TF_CONFIG may name a chief and workers, not {', '.join(sorted(others))}")
    workers = sum(map(cluster.num_tasks, cluster.jobs))
    if workers <= 1 and devices == 1:
        return tf.distribute.get_strategy()
    if gpus := tf.config.list_physical_devices("GPU"):
        if devices > len(gpus):
            raise ValueError(f"--devices must be at most {len(gpus)}, the GPUs here, not {devices}")
        tf.config.set_visible_devices(gpus[:devices], "GPU")
    elif devices > 1:
        if workers > 1:
            raise ValueError(f"--devices must be 1 on a worker without a GPU, not {devices}")
        parts = [tf.config.LogicalDeviceConfiguration()] * devices
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], parts)
    if workers > 1:
        return tf.distribute.MultiWorkerMirroredStrategy()
    return tf.distribute.MirroredStrategy(tf.config.list_logical_devices("GPU" if gpus else "CPU"))


def count() -> int:
    """The replicas that run the current step."""
    return int(tf.distribute.get_strategy().num_replicas_in_sync)


def total(value: tf.Tensor) -> tf.Tensor:
    """The sum of each replica's value. Gradients flow back to all."""
    return value if count() == 1 else tf.distribute.get_replica_context().all_reduce("SUM", value)


def own_part(batch: Any) -> Any:
    """This replica's rows of each of the batch's tensors."""
    if count() == 1:
        return batch
    index = tf.distribute.get_replica_context().replica_id_in_sync_group
    return tf.nest.map_structure(lambda x: tf.stack(tf.split(x, count()))[index], batch)


def agree(strategy: tf.distribute.Strategy, number: int) -> bool:
    """Waits for all workers, and tells whether each came with this number."""
    if strategy.num_replicas_in_sync == 1:
        return True
    own = strategy.experimental_distribute_values_from_function(lambda _: tf.constant([number]))
    return bool(tf.reduce_all(strategy.gather(own, 0) == number))
