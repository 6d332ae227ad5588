"""Fixtures for the tests of what is fetched from outside: nothing here leaves this machine."""

import pytest
from support import servers
from support.harness import WHEELS
from support.package_index import PackageIndex


@pytest.fixture
def cupack(cupack, tmp_path):
    cupack.env |= {
        **servers.ISOLATED,
        "CUPACK_DATA_DIR": tmp_path / "data",
        "PIP_INDEX_URL": tmp_path / "no-index",
    }
    return cupack


@pytest.fixture
def index(cupack, tmp_path):
    """An empty package index behind nginx, which the program asks."""
    with servers.nginx(tmp_path / "nginx", auth=False) as server:
        cupack.env["PIP_INDEX_URL"] = f"{server.url}/simple"
        yield PackageIndex(server)


@pytest.fixture
def nvidia_index(index):
    """The same with NVIDIA's real wheels."""
    return index.add_folder(WHEELS or pytest.skip("needs CUPACK_TEST_WHEELS"))
