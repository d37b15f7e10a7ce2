"""The benchmark runs, and leaves out no public function."""

import sys

import pytest

import cisomics as co


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark needs Linux")
@pytest.mark.filterwarnings("ignore")
def test_every_public_function_has_a_job(tmp_path):
    import run

    names = set()
    for suite in run.SUITES.keys() - {"command"}:
        for job in run.SUITES[suite](tmp_path, large=False):
            names.add(job.name)
            if not job.name.startswith("pl."):
                job.call(*[job.fresh()] if job.fresh else [])
    public = {f"{room}.{name}" for room in ("io", "pp", "tl", "get", "pl") for name in getattr(co, room).__all__}
    assert names == public | {"datasets.simulate"}
