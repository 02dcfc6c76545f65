"""A Ray cluster of two nodes on loopback, which contacts nothing else."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from unittest import mock

LOOPBACK = "127.0.0.1"
ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this keeps Ray from looking for an outward address.
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(),
}
# Ray reads these as it is imported.
os.environ.update(ENVIRONMENT)


@contextmanager
def two_nodes(object_store_bytes: int = 200 << 20) -> Iterator[None]:
    import ray
    from ray._private.accelerators import get_all_accelerator_resource_names
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    # Stated, or Ray would look for them, and for TPUs in a cloud's metadata service.
    accelerators = dict.fromkeys(get_all_accelerator_resource_names() - {"GPU"}, 0)
    node = {"node_ip_address": LOOPBACK, "num_cpus": 1, "num_gpus": 0, "object_store_memory": object_store_bytes}
    # The dashboard's process asks the metadata services which cloud this is, even with it and usage statistics off.
    with (
        mock.patch.object(Node, "start_api_server"),
        TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, RAY_TMPDIR=folder),
    ):
        cluster = Cluster()
        try:
            head = {"include_dashboard": False, "no_monitor": True}
            cluster.add_node(**node, resources=dict(accelerators), **head)
            cluster.add_node(**node, resources=dict(accelerators))
            ray.init(address=cluster.address, _node_ip_address=LOOPBACK)
            yield
        finally:
            ray.shutdown()
            cluster.shutdown()
