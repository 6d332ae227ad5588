"""From CUDA sources to an installed package, with the real compiler."""

import json

import pytest
from support.harness import needs, run, snapshot, write
from support.loading import INCLUDE
from support.packages import unsigned_files, write_uses

pytestmark = needs("nvcc")

PROJECT = {
    "cupack.toml": """
        [package]
        name = "demo"
        version = "1.0.0"
        headers = ["scale.h"]

        [[module]]
        sources = ["scale.cu"]

        [[module]]
        sources = ["hopper.cu"]
        only = ["90a"]
        """,
    "scale.h": "#define FACTOR 2\n",
    "new.h": "#undef FACTOR\n#define FACTOR 3\n",
    "scale.cu": """
        #include "scale.h"
        #if __CUDA_ARCH__ >= 900
        #include "new.h"
        #endif
        extern "C" __global__ void scale(float* x) { x[threadIdx.x] *= FACTOR; }
        """,
    "hopper.cu": 'extern "C" __global__ void hopper(float* x) { *x = 9; }\n',
}


@pytest.fixture
def build(warm_cupack, tmp_path):
    def one(tree, targets, *options, changes=None, cupack=warm_cupack):
        source = write(tmp_path / f"checkout of {tree}", {**PROJECT, **(changes or {})})
        cupack("build", source, "-o", tree, "--targets", targets, *options)
        return tmp_path / tree

    return one


@needs("pkg-config")
def test_two_checkouts_give_one_archive_that_installs(
    cupack, build, key, install, prefix, tmp_path
):
    for name, options in (("a", {}), ("b", {"cupack": cupack})):
        cupack(
            "pack",
            build(name, "80", **options),
            "-o",
            f"dist-{name}",
            "--key",
            key.secret,
            "--sbom",
        )
    assert snapshot(tmp_path / "dist-a") == snapshot(tmp_path / "dist-b")
    install("dist-a/demo-1.0.0.tar.zst")
    assert unsigned_files(prefix) == snapshot(tmp_path / "a")
    env = {"PKG_CONFIG_PATH": prefix / "share/pkgconfig"}
    folder = run("pkg-config", "--variable=kerneldir", "demo", env=env).stdout.strip()
    assert (tmp_path / folder / "sm_80/scale.fatbin").is_file()

    write_uses(tmp_path, key, demo={"from": "dist-a", "exports": ["scale"], "targets": ["86"]})
    cupack("lock")


def test_merge_gives_the_bytes_of_one_build(cupack, build, key, tmp_path):
    whole = snapshot(build("whole", "80+ptx,90"))
    cupack("pack", build("ampere", "80+ptx"), "-o", "dist", "--split", "--key", key.secret)
    archives = sorted((tmp_path / "dist").glob("*.tar.zst"))
    hopper = build("hopper", "90")
    for name, inputs in (("one", [*archives, hopper]), ("two", [hopper, "ampere", "whole"])):
        assert "sm_90a" in cupack.json("merge", *inputs, "-o", name)["targets"]
        assert snapshot(tmp_path / name) == whole
    assert (
        "not signed"
        in cupack("merge", *archives, hopper, "-o", "x", "--pubkey", key.public, code=3).stderr
    )
    assert "is not there" in cupack("merge", archives[0], hopper, "-o", "x", code=1).stderr


@pytest.mark.parametrize(
    ("options", "changes", "words"),
    [
        ([], {"scale.cu": PROJECT["scale.cu"] + "// edited"}, "the file 'scale.cu' was"),
        (["-D", "EXTRA"], {}, "EXTRA"),
        (["--variant", "cu13"], {}, 'the variant was null and is now "cu13"'),
    ],
)
def test_merge_refuses_other_inputs(cupack, build, tmp_path, options, changes, words):
    trees = build("a", "80"), build("b", "86", *options, changes=changes)
    assert words in cupack("merge", *trees, "-o", "merged", code=1).stderr
    assert not (tmp_path / "merged").exists()


def test_host_libraries_install_but_do_not_merge(cupack, build, key, install, prefix):
    recipe = PROJECT["cupack.toml"].replace('only = ["90a"]', 'name = "hopper"\nkind = "static"')
    trees = [build(name, name, changes={"cupack.toml": recipe}) for name in ("80", "86")]
    assert (
        "host library 'lib/libhopper.a' differs"
        in cupack("merge", *trees, "-o", "m", code=1).stderr
    )
    cupack("pack", trees[0], "-o", "dist", "--key", key.secret)
    install("dist/demo-1.0.0.tar.zst")
    assert unsigned_files(prefix) == snapshot(trees[0])


def test_names_may_be_the_words_that_cupack_uses_itself(warm_cupack, key, install, tmp_path):
    words = ["kernels", "images", "modules", "files", "schema", "common", "dev", "host", "sm_80"]
    words += ["manifest", "config", "package", "cupack", "std", "new", "null"]
    recipe = '[package]\nname = "kernels"\nversion = "1"\nmetadata = { kernels = [1] }\n'
    recipe += "[features]\n" + "".join(f"{word} = true\n" for word in words)
    recipe += "".join(f'[[module]]\nname = "{word}"\nsources = ["k.cu"]\n' for word in words)
    source = "".join(f'extern "C" __global__ void {w}(int) {{}}\n' for w in ("kernels", "package"))
    write(tmp_path / "source", {"cupack.toml": recipe, "k.cu": source})
    warm_cupack("build", "source", "-o", "tree", "--targets", "80")
    warm_cupack("pack", "tree", "-o", "dist", "--key", key.secret, "--split", "--sbom")
    (installed,) = json.loads(install("dist/kernels-1.index.json", "--json").stdout)["packages"]
    assert sorted(installed["modules"]) == sorted(words)
    report = warm_cupack.json("inspect", "prefix")
    assert report["metadata"] == {"kernels": [1]} and sorted(report["features"]) == sorted(words)

    warm_cupack("embed", "prefix", "-o", "embedded")
    headers = ["kernels/config.h", "kernels/kernels.hpp", "kernels_embed.h"]
    write(tmp_path, {"use.cpp": "".join(f"#include <{header}>\n" for header in headers)})
    folders = [f"-I{folder}" for folder in (INCLUDE, "prefix/include", "embedded")]
    run("c++", "-std=c++17", "-fsyntax-only", *folders, "use.cpp", cwd=tmp_path)
    warm_cupack("uninstall", "kernels", "--prefix", "prefix")
    assert snapshot(tmp_path / "prefix") == {}
