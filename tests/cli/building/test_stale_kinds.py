"""Each way in which what a tool reads can change: the warm build must equal a cold one."""

import os
import shutil
from dataclasses import dataclass, field

import pytest
from support.building import build, project
from support.harness import needs, run, snapshot

pytestmark = needs("nvcc")

PATH = os.environ["PATH"]
HOST = '[[module]]\nname = "k"\nkind = "static"\nsources = ["k.cpp"]\n'
SHARED = HOST.replace("static", "shared")
DEVICE = '[[module]]\nsources = ["k.cu"]\n'
V1, V2 = "#undef V\n#define V 1\n", "#undef V\n#define V 2\n"
SET_V2 = "printf '#undef V\\n#define V 2\\n' >"
PROBED = "#define V 1\n#if {}\n#undef V\n#define V 2\n#endif"
MAKE_LIBRARY = """echo 'int dep() {{ return {value}; }}' | gcc -xc -c - -o dep.o
mkdir {folder}; ar qcs {folder}/libdep.a dep.o"""
WRAPPER = '#!/bin/sh\nexec {} "$@"\n'


@dataclass
class Case:
    """`text` begins a source that goes on to use V. `edit` is shell, run in the recipe's folder."""

    text: str
    edit: str
    files: dict = field(default_factory=dict)
    module: str = HOST
    prepare: str = ""
    options: tuple = ()
    # Variables of the first build and of the later ones.
    variables: tuple = ({}, {})


def shadowed(text, new):
    files = {"a/next.h": "#include_next <v.h>\n", "b/other.h": "", "c/v.h": V1}
    edit = f"mkdir -p none; {SET_V2} {new}"
    return Case(text, edit, files, HOST + "include = ['none', 'a', 'b', 'c']")


def flagged(key, flags, module=HOST):
    return f"{module}{key} = {flags}"


CASES = {
    "earlier folder": shadowed('#include "v.h"', "a/v.h"),
    "folder that was missing": shadowed("#include <v.h>", "none/v.h"),
    "beside the includer": shadowed('#include "v.h"', "v.h"),
    "named by a macro": shadowed("#define H <v.h>\n#include H", "a/v.h"),
    "include_next": shadowed("#include <next.h>", "b/v.h"),
    "system header": shadowed("#include <v.h>\n#include <cfloat>", "a/cfloat"),
    "has_include from pieces": Case(
        "#define S(x) #x\n#define H(a, b) __has_include(S(a##b.h))\n" + PROBED.format("H(ne, w)"),
        "touch new.h",
        module=DEVICE,
    ),
    "has_include in another folder's macro": Case(
        '#include "inc/cfg.h"\n' + PROBED.format("HAVE"),
        "touch local.h",
        {"inc/cfg.h": '#define HAVE __has_include("local.h")'},
    ),
    "tested header goes": Case(PROBED.format('__has_include("o.h")'), "rm o.h", {"o.h": ""}),
    "system folder is a link": Case(
        "#include <v.h>",
        "ln -sfn v2 ../current",
        {"../v1/v.h": V1, "../v2/v.h": V2},
        flagged("flags", "['-isystem', 'TOP/current']", DEVICE),
        "ln -s v1 ../current",
    ),
    "folder dropped as a duplicate": Case(
        "#include <w.h>\n#if __has_include(<v.h>)\n#include <v.h>\n#endif",
        "ln -sfn two link",
        {"one/w.h": V1, "two/v.h": V2},
        HOST + "include = ['one', 'link']",
        "ln -s one link",
    ),
    "link to a header that was read once": Case(
        '#include "base.h"\n#include "tuned.h"',
        f"rm tuned.h; {SET_V2} tuned.h",
        {"base.h": "#pragma once\n" + V1},
        prepare="ln -s base.h tuned.h",
    ),
    "time of a twin": Case(
        'constexpr int V = 0\n#include "a.h"\n#include "b.h"\n;',
        "touch -t 200101010000 b.h",
        {"a.h": "#pragma once\n+1\n"},
        prepare="cp -p a.h b.h",
    ),
    "precompiled header": Case(
        '#include "v.h"',
        "g++ -fPIC -x c++-header other.h -o v.h.gch",
        {"v.h": V1, "other.h": V2},
    ),
    "included by the assembler": Case(
        '#define V 1\nasm(".data\\n.incbin \\"blob\\"\\n.text");', "echo 2 > blob", {"blob": "1\n"}
    ),
    "nested response file": Case(
        "",
        "echo -DV=2 > 'in ner'",
        {"outer": "'@in ner'", "in ner": "-DV=1"},
        flagged("host-flags", "['@outer']"),
    ),
    "folder in a variable": Case(
        "#include <v.h>",
        f"mkdir ../first; {SET_V2} ../first/v.h",
        {"../second/v.h": V1},
        variables=({"CPLUS_INCLUDE_PATH": "TOP/first:TOP/second"},) * 2,
    ),
    "date in a flag": Case(
        "#define V 1\nextern const char built[] = BUILT;",
        "",
        module=flagged("host-flags", "['-DBUILT=__DATE__']"),
        variables=({"SOURCE_DATE_EPOCH": "0"}, {"SOURCE_DATE_EPOCH": "1000000000"}),
    ),
    "time of the source": Case(
        "#define V 1\nextern const char at[] = __TIMESTAMP__;", "touch -t 200101010000 k.cpp"
    ),
    "time in debug information": Case(
        "#define V 1", "touch -t 200101010000 k.cu", module=flagged("flags", "['-G']", DEVICE)
    ),
    "comment that is copied into PTX": Case(
        "#define V f()\n__device__ __noinline__ int f() { return 1; } // old",
        "sed -i s/old/new/ k.cu",
        module=flagged("flags", "['-lineinfo', '--source-in-ptx']", DEVICE + "kind = 'ptx'\n"),
    ),
    "variable of a host wrapper": Case(
        "#include <v.h>",
        "",
        {"1/v.h": V1, "2/v.h": V2, "../g++": WRAPPER.format('g++ -I"$DEP"')},
        options=("--ccbin", "TOP/g++"),
        variables=({"DEP": "TOP/src/1"}, {"DEP": "TOP/src/2"}),
    ),
    "blanks in a wrapper's define": Case(
        "#define V 1\nextern const char text[] = TEXT;",
        "",
        {"../g++": WRAPPER.format('g++ "-DTEXT=\\"$TEXT\\""')},
        options=("--ccbin", "TOP/g++"),
        variables=({"TEXT": "a b"}, {"TEXT": "a  b"}),
    ),
    "folder that a wrapper finds from its own": Case(
        "#include <v.h>",
        "",
        {"1/v.h": V1, "2/v.h": V2, "../g++": WRAPPER.format('g++ -I"$PWD/$BOARD"')},
        options=("--ccbin", "TOP/g++"),
        variables=({"BOARD": "1"}, {"BOARD": "2"}),
    ),
    "variable of a linker's wrapper": Case(
        "#define V 1",
        "",
        {"tools/ld": WRAPPER.format('ld -rpath "$SDK"')},
        flagged("host-flags", "['-Btools']", SHARED),
        variables=({"SDK": "/one"}, {"SDK": "/two"}),
    ),
    "assembler earlier on PATH": Case(
        "#define V 1",
        "",
        {"../tools/as": WRAPPER.format("/usr/bin/as --defsym extra=1")},
        variables=({"PATH": f"/usr/bin/:{PATH}"}, {"PATH": f"TOP/tools:/usr/bin/:{PATH}"}),
    ),
    "variable of an nvcc wrapper": Case(
        "",
        "",
        {"../nvcc": WRAPPER.format('nvcc -DV="$VALUE"')},
        options=("--nvcc", "TOP/nvcc"),
        variables=({"VALUE": "1"}, {"VALUE": "2"}),
    ),
    "under the nvcc engine": Case(
        "#include <v.h>",
        f"mkdir a; {SET_V2} a/v.h",
        {"b/v.h": V1},
        HOST + "include = ['a', 'b']",
        options=("--engine", "nvcc"),
    ),
    "library earlier on the linker's path": Case(
        'extern "C" int dep();\n#define V dep()',
        MAKE_LIBRARY.format(folder="a", value=2),
        module=flagged("host-flags", "['-La', '-Lb']", SHARED + "links = ['dep']\n"),
        prepare=MAKE_LIBRARY.format(folder="b", value=1),
    ),
}


def code_of(tree):
    files = snapshot(tree)
    return {name: files[name] for name in files if not name.endswith((".json", ".lock"))}


@pytest.mark.parametrize("observe", ["1", "0"])
@pytest.mark.parametrize("name", CASES)
def test_the_warm_build_equals_a_cold_one(cupack, tmp_path, name, observe):
    case = CASES[name]

    def placed(text):
        return text.replace("TOP", str(tmp_path))

    def built(out, variables, *options):
        variables = {key: placed(value) for key, value in variables.items()}
        options = (*map(placed, case.options), *options)
        return build(cupack, *options, out=out, env={**variables, "CUPACK_OBSERVE": observe})

    sources = {
        "k.cpp": f"{case.text}\nint f() {{ return V; }}\n",
        "k.cu": f"{case.text}\n__global__ void k(int* p) {{ *p = V; }}\n",
    }
    source = project(tmp_path / "src", {**sources, **case.files}, body=placed(case.module))
    run("sh", "-ec", case.prepare, cwd=source)
    built("out", case.variables[0])
    before = code_of(tmp_path / "out")
    if observe == "1" and name != "time of the source":
        assert built("again", case.variables[0]).steps == {}
    run("sh", "-ec", case.edit, cwd=source)
    built("out", case.variables[1])
    shutil.copytree(cupack.cache / "local/tools", tmp_path / "empty/local/tools")
    built("cold", case.variables[1], "--cache-dir", "empty")
    assert snapshot(tmp_path / "out") == snapshot(tmp_path / "cold")
    assert code_of(tmp_path / "out") != before


def test_a_copy_of_a_checkout_follows_an_absolute_path_to_the_first(cupack, tmp_path):
    text = f'#include "{tmp_path}/src/v.h"\nint f() {{ return V; }}\n'
    source = project(tmp_path / "src", {"k.cpp": text, "v.h": V1}, body=HOST)
    build(cupack, out="first")
    shutil.copytree(source, tmp_path / "copy")
    (source / "v.h").write_text(V2)
    build(cupack, source="copy")
    build(cupack, "--cache-dir", "empty", source="copy", out="cold")
    assert code_of(tmp_path / "out") == code_of(tmp_path / "cold") != code_of(tmp_path / "first")


def test_a_system_folder_beside_the_recipe_hits_in_another_checkout(cupack, tmp_path):
    files = {"k.cpp": "#include <v.h>\nint v = V;\n", "../common/v.h": V1}
    for top in ("one", "two"):
        project(tmp_path / top / "src", files, body=flagged("flags", "['-isystem', '../common']"))
    build(cupack, source="one/src")
    assert build(cupack, source="two/src").steps == {}


def test_the_folders_to_watch_are_the_users_and_hold_every_link(cupack, tmp_path):
    files = {"k.cpp": "#include <v.h>\n#include <w.h>\n", "../sdk/1/v.h": "", "../ext/1/w.h": ""}
    body = SHARED + f"include = ['inc']\nexternals = ['e']\nhost-flags = ['-isystem{tmp_path}/a']"
    source = project(tmp_path / "src", {**files, "../a/x": ""}, body=body)
    run("sh", "-c", "ln -s 1 sdk/now; ln -s 1 ext/now; ln -s ../sdk/now src/inc", cwd=tmp_path)
    folders = set(build(cupack, "--external", "e=ext/now").receipt["inputs"]["folders"])
    assert {str(path) for path in (source, tmp_path / "sdk", tmp_path / "ext")} <= folders
    assert all(folder.startswith(str(tmp_path)) for folder in folders)
