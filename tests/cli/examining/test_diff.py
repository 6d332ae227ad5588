"""diff: what breaks, what is only listed, and the three forms of output."""

import re
import shutil
import textwrap

import pytest
from support.harness import needs, write
from support.sketch import image, images, kernel, library, sketch

COPY = kernel("copy", 8, 4)
WIDER = kernel("copy", 8, 8)
FILL = kernel("fill", 8)


@pytest.fixture
def diff(cupack, tmp_path):
    """The changes from one set of modules to another; `fields` are the new manifest's."""

    def between(old, new, code=0, **fields):
        trees = [sketch(tmp_path / "old", old), sketch(tmp_path / "new", new, **fields)]
        result = cupack.json("diff", *trees, code=code)
        assert result["ok"] == (code == 0)
        for tree in trees:
            shutil.rmtree(tree)
        return result["changes"]

    return between


def brief(changes):
    return [(c["kind"], c["kernel"], c["targets"]) for c in changes if c["breaking"]]


def test_no_change(diff):
    modules = {"m": images("sm_80 compute_90", COPY), "h": library("sm_80", ["f"])}
    assert diff(modules, modules, version="2.0") == []


MOVED = {"name": "copy", "parameters": [[0, 8], [16, 4]]}
BOTH = ["sm_80", "sm_90"]


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (images("sm_80 sm_90", COPY), ("kernel_removed", "fill", BOTH)),
        (
            [image("sm_80", COPY), image("sm_90", COPY, FILL)],
            ("kernel_removed", "fill", ["sm_80"]),
        ),
        (images("sm_80 sm_90", WIDER, FILL), ("parameters", "copy", BOTH)),
        (images("sm_80 sm_90", kernel("copy", 8), FILL), ("parameters", "copy", BOTH)),
        (images("sm_80 sm_90", MOVED, FILL), ("parameters", "copy", BOTH)),
        (images("compute_75", WIDER, FILL), ("parameters", "copy", ["compute_75"])),
        (images("sm_86 sm_90", COPY, FILL), ("coverage_lost", None, [])),
        (None, ("module_removed", None, BOTH)),
    ],
)
def test_a_break_needs_another_abi(diff, new, expected):
    old, new = {"m": images("sm_80 sm_90", COPY, FILL)}, {"m": new} if new else {}
    assert brief(diff(old, new, code=1)) == [expected]
    assert brief(diff(old, new, abi=2)) == [expected]


def test_a_library_keeps_its_exports_and_gpus_and_a_module_its_kind(diff):
    old = {"h": library("sm_80 sm_90", ["f", "g"]), "m": images("compute_80", COPY)}
    new = {**old, "h": library("sm_80", ["f", "new"])}
    changes = diff(old, new, code=1, kinds={"m": "ptx"})
    assert [(c["kind"], c["subject"] or c["old"]) for c in changes if c["breaking"]] == [
        ("module_kind", "fatbin"),
        ("coverage_lost", ["9.0"]),
        ("export_removed", "g"),
    ]


def test_other_changes_are_only_listed(diff):
    old = {"m": images("sm_80 sm_90", COPY | {"registers": 32}, driver="12.0")}
    new = {
        "m": images("sm_80 compute_90", COPY | {"registers": 40}, FILL, size=1200),
        "n": images("sm_80", COPY),
    }
    changes = diff(old, new, features={"numa": True}, toolkit="13.0.88")
    assert [(c["kind"], c["old"], c["new"]) for c in changes if c["old"] is not None] == [
        ("machine_code_lost", ["9.0"], None),
        ("min_driver", "12.0", "13.0"),
        ("feature", False, True),
        ("resource", 32, 40),
        ("size", 1000, 1200),
    ]
    assert [c["kind"] for c in changes if c["old"] is None] == [
        *("module_added", "kernel_added", "coverage_gained", "target_removed", "target_added"),
        "toolkit",
    ]


def test_text_and_markdown(cupack, tmp_path):
    sketch(tmp_path / "old", {"m": images("sm_80 sm_90", COPY | {"registers": 32})})
    new = [image("sm_80", WIDER | {"registers": 32}), image("sm_90", WIDER | {"registers": 40})]
    sketch(tmp_path / "new", {"m": [new[0], new[1] | {"size": 1250}]}, version="1.1")
    result = cupack("diff", "old", "new", code=1)
    assert "set abi = 2" in result.stderr
    assert result.stdout == textwrap.dedent("""\
        demo-1.0 -> demo-1.1

        Breaking changes
          MODULE  TARGETS      CHANGE                         KERNEL
          m       sm_80 sm_90  parameters 8@0 4@8 -> 8@0 8@8  copy

        Resources
          MODULE  TARGETS  CHANGE              KERNEL
          m       sm_90    registers 32 -> 40  copy

        Sizes
          MODULE  TARGETS  CHANGE
          m       sm_90    1.0 kB -> 1.2 kB (+250 B, +25.0%)

        Package size: 2.1 kB -> 2.4 kB (+250 B, +11.9%)
        1 breaking change, but abi is still 1.
        """)
    markdown = cupack("diff", "old", "new", "--markdown", code=1).stdout
    assert "**1 breaking change, but abi is still 1.**" in markdown
    assert "| `m` | `copy` | `parameters 8@0 4@8 -> 8@0 8@8` | sm_80, sm_90 |\n" in markdown
    cupack("diff", "old", "new", "--markdown", "--json", code=2)


def test_markdown_keeps_names_as_text_and_fits_in_a_comment(cupack, tmp_path):
    evil = "`|\\|\n@someone <img src=x> [a](b) " + "é" * 2000

    def tree(name, size, **fields):
        kernels = [kernel(f"k{i}", size, demangled=evil, registers=size) for i in range(300)]
        added = [kernel(f"{name}{i}") for i in range(1000)]
        modules = {"m": images("sm_80", *kernels, *added), "h": library(exports=[evil + name])}
        return sketch(tmp_path / name, modules, **fields)

    trees = tree("old", 4), tree("new", 8, toolkit=evil)
    markdown = cupack("diff", *trees, "--markdown", code=1).stdout
    assert len(markdown) < 65536
    assert "more, which `cupack diff` lists" in markdown
    assert "@someone" in markdown
    assert "\ufffd" not in markdown
    outside_code = re.sub(r"`[^`\n]*`", "", markdown)
    assert not re.search(r"@|<img|\[a\]|`", outside_code)
    rows = [line for line in markdown.splitlines() if line.startswith("|")]
    assert {len(re.findall(r"(?<!\\)\|", row)) for row in rows} == {5}


def test_a_damaged_package_is_not_compared(cupack, tmp_path):
    for name in ("old", "new"):
        sketch(tmp_path / name, {"m": images("sm_80", COPY)})
    (tmp_path / "new/share/cupack/demo/sm_80/m.fatbin").write_bytes(bytes(1000))
    assert cupack("diff", "old", "new", code=3).stdout == ""


@needs("nvcc")
def test_a_field_added_to_a_real_argument(warm_cupack, tmp_path):
    source = """
        struct Shape { int rows; MORE };
        __global__ void area(Shape shape, int* out) { *out = shape.rows; }
    """
    write(tmp_path, {"real/area.cu": source})
    for tree, more in (("old", ""), ("new", "long columns;")):
        warm_cupack("build", "real", "-o", tree, "--targets", "80", "-D", f"MORE={more}")
    out = warm_cupack("diff", "old", "new", code=1).stdout
    assert "parameters 4@0 8@8 -> 16@0 8@16  area(Shape, int*)" in out
