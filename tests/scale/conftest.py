import dask
import pytest
from distributed import Client, LocalCluster


@pytest.fixture(scope="package")
def _cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "n_workers": 2, "threads_per_worker": 1}
    with (
        LocalCluster(**options, scheduler_kwargs={"dashboard": False}) as cluster,
        Client(cluster, set_as_default=False, timeout=120) as client,
    ):
        yield client


@pytest.fixture
def client(_cluster):
    """Worker processes, as Dask's scheduler for one test. There are two, until a test kills one."""
    with dask.config.set(scheduler=_cluster):
        yield _cluster
