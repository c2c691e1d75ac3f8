"""A Ray cluster on loopback. It prints its address, loses a node at a line of input, and ends at EOF."""

import sys

from ray.cluster_utils import Cluster

from scout_gym.runs.cluster.connection import NO_TPU, on_loopback

with on_loopback():
    cluster = Cluster()
    try:
        options = {"num_cpus": 1, "include_log_monitor": False, "dashboard_agent_listen_port": 0}
        cluster.add_node(include_dashboard=False, no_monitor=True, resources=dict(NO_TPU), **options)
        second = cluster.add_node(resources=dict(NO_TPU), **options)
        print(cluster.address, second.node_id, flush=True)
        if sys.stdin.readline():
            cluster.remove_node(second, allow_graceful=False)
            sys.stdin.read()
    finally:
        cluster.shutdown()
