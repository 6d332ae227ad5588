import pytest
from support.packages import Key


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
