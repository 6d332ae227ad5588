"""cupack embed: what it writes is compiled, and opened by libcupack."""

import json
import shutil

from support.harness import run, write
from support.loading import INCLUDE, LINK_LIBCUPACK, STRICT, sign_and_install

PROGRAM = """
    #include "sample_embed.h"
    #include <stdio.h>
    #include <stdlib.h>

    int main(int count, char** arguments) {
      cupack_open_options options = {0};
      cupack_package* package;
      cupack_error* error;
      const void* data;
      const char* target;
      options.struct_size = sizeof options;
      options.keys = (const char* const*)arguments + 2;
      options.key_count = count - 2;
      options.allow_unsigned = count == 2;
      if (cupack_open_embedded(&sample_embedded, &options, &package, &error) ||
          cupack_image(package, "one", atoi(arguments[1]), 0, &data, NULL, &target, &error)) {
        target = cupack_error_message(error);
      }
      return puts(target) < 0;
    }
    """


def compile_program(tmp_path, folder, *flags):
    write(tmp_path, {"main.c": PROGRAM})
    sources = [tmp_path / "main.c", folder / "sample_embed.c"]
    options = ["-std=c99", *STRICT, *flags, f"-I{INCLUDE}", "-I", folder, *LINK_LIBCUPACK]
    run("cc", *sources, *options, "-o", tmp_path / "program")
    return lambda *arguments: run(tmp_path / "program", *arguments).stdout.strip()


def test_a_signed_archive_is_carried_whole(cupack, sample, tmp_path):
    key = sign_and_install(cupack, sample("80,90"), "prefix")
    folder = tmp_path / 'odd "na\\me" ??/ é'
    archive = "prefix-archives/sample-1.2.0.tar.zst"
    result = cupack.json("embed", archive, "-o", folder, "--pubkey", "release.pub")
    assert (result["targets"], result["images"]) == (["sm_80", "sm_90"], 2)
    assert (folder / "sample_embed.c").stat().st_size < result["size"] / 2
    program = compile_program(tmp_path, folder, "-O2", "-flto")
    for gone in ("tree", "prefix", "prefix-archives", folder):
        shutil.rmtree(tmp_path / gone)
    assert [program(86, key), program(90, key)] == ["sm_80", "sm_90"]


def test_only_what_some_targets_need(cupack, sample, tmp_path):
    sample("80,90a,compute_80")
    assert cupack.json("embed", "tree", "-o", "out", "--targets", "8.9")["targets"] == ["sm_80"]
    program = compile_program(tmp_path, tmp_path / "out")
    assert program(89) == "sm_80"
    assert "sm_90a would run, but was left out" in program(90)
    result = cupack.json("embed", "tree", "-o", "out", "--targets", "90,120")
    assert result["targets"] == ["compute_80", "sm_90a"]
    assert "for sm_75" in cupack("embed", "tree", "-o", "no", "--targets", "75", code=1).stderr
    assert not (tmp_path / "no").exists()


def test_the_source_changes_with_any_embedded_byte(cupack, sample, tmp_path):
    texts = []
    for abi in (3, 4):
        cupack("embed", sample("90", abi=abi), "-o", "out")
        texts.append((tmp_path / "out/sample_embed.c").read_text())
    assert texts[0] != texts[1]


def test_a_damaged_or_untrusted_package_is_refused(cupack, sample, tmp_path):
    tree = sample("90")
    cupack("keygen", "release")
    cupack("embed", "tree", "-o", "out", "--pubkey", "release.pub", code=3)
    next(tree.rglob("*.fatbin")).write_bytes(b"x")
    cupack("embed", "tree", "-o", "out", code=3)
    assert not (tmp_path / "out").exists()


def test_more_than_2_gb_is_refused(cupack, sample, tmp_path):
    tree = sample("80,90")
    path = "share/cupack/sample/sm_90/one.fatbin"
    size = 2_001_000_000
    digest_of_zeros = "6fb924648845aaf4149d49b0eb2072bd8726e945b3565ad883176aaee28beb90"
    with open(tree / path, "wb") as sparse:
        sparse.truncate(size)
    manifest_file = tree / "share/cupack/sample/manifest.json"
    manifest = json.loads(manifest_file.read_text())
    listed = {"sha256": digest_of_zeros, "size": size}
    manifest["parts"]["sm_90"]["files"][path] = listed
    manifest_file.write_text(json.dumps(manifest))
    message = cupack("embed", "tree", "-o", "out", code=1).stderr
    assert "2 GB" in message and "--targets" in message and "from files" in message
    assert not (tmp_path / "out").exists()


def test_the_flat_copy_of_a_build_is_embedded_alike(warm_cupack, sample, tmp_path):
    sample("90")
    warm_cupack("build", "source", "-o", "tree", "--targets", "90", "--flat", "flat")
    assert compile_program(tmp_path, tmp_path / "flat")(90) == "sm_90"
