import os
import tempfile
from pathlib import Path

import pytest
from support.packages import Key, write_uses
from support.servers import ISOLATED


@pytest.fixture
def memory_path(tmp_path_factory):
    """A folder in memory where possible, for tests that make and remove thousands of files."""
    if not os.access("/dev/shm", os.W_OK):
        yield tmp_path_factory.mktemp("many")
        return
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder).resolve()


@pytest.fixture
def key(cupack):
    return Key.make(cupack, "release")


@pytest.fixture
def other_key(cupack):
    return Key.make(cupack, "other")


@pytest.fixture
def prefix(tmp_path):
    return tmp_path / "prefix"


@pytest.fixture
def install(cupack, key, prefix):
    """Installs into `prefix`, trusting `key`."""
    return lambda *arguments, **options: cupack(
        "install", *arguments, "--prefix", prefix, "--pubkey", key.public, **options
    )


@pytest.fixture
def uses(key, tmp_path):
    """Writes the recipe: uses(demo={"abi": 2})."""
    return lambda **tables: write_uses(tmp_path, key, **tables)


@pytest.fixture
def sync(cupack, prefix):
    return lambda *arguments, **options: cupack("sync", "--prefix", prefix, *arguments, **options)


@pytest.fixture(autouse=True)
def isolated(cupack):
    cupack.env.update(ISOLATED)
