"""The generated C++ header of launchers."""

import pytest
from support.harness import BUILD, Cupack, needs, run, write
from support.loading import INCLUDE, LINK_LIBCUPACK, STRICT, driver_log, stand_in

pytestmark = needs("nvcc")

SOURCES = {
    "cupack.toml": """
        [package]
        name = "3d-ops"
        version = "1"
        abi = 7
        [[module]]
        name = "default"
        sources = ["ops.cu"]
        """,
    "ops.cu": """
        struct Box { float edges[3]; };
        extern "C" __global__ void scale(float*, Box, short) {}
        extern "C" __global__ void nothing() {}
        #if __CUDA_ARCH__ >= 900
        extern "C" __global__ void unsettled(double) {}
        #else
        extern "C" __global__ void unsettled(float) {}
        #endif
        __global__ void mangled(int) {}
        """,
}
PROGRAM = """
    #include <3d-ops/kernels.hpp>
    #include <cstdio>
    namespace ops = cupack::_3d_ops;
    struct Box { float edges[3]; };
    struct Counted { Counted() {} Counted(const Counted&) {} short count; };
    int main(int, char** arguments) {
      cupack_open_options options{};
      options.struct_size = sizeof options;
      options.allow_unsigned = 1;
      options.name = ops::package_name;
      options.abi = &ops::package_abi;
      cupack_package* package = nullptr;
      cupack_open(arguments[1], &options, &package, nullptr);
      const cupack_launch_config config{{4}, {32, 2}, 0, nullptr};
      try {
        CALLS;
      } catch (const cupack::LaunchError& error) {
        std::printf("%s %s", cupack_status_name(error.status()), error.what());
      }
    }
    """


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("launchers"), SOURCES)
    Cupack(folder, BUILD / "test-cache")("build", "-o", "tree", "--targets", "80,90")
    return folder / "tree"


def compile_calls(tree, calls, *options, code=0):
    flags = ["-std=c++17", *STRICT, f"-I{INCLUDE}", f"-I{tree}/include", "-x", "c++", "-"]
    return run("c++", *flags, *options, input=PROGRAM.replace("CALLS", calls), code=code)


def test_right_calls_launch_and_a_failure_throws(tree, tmp_path):
    calls = """ops::default_::scale(package, config, nullptr, Box{}, short{1});
               ops::default_::nothing(package, config)"""
    compile_calls(tree, calls, *LINK_LIBCUPACK, "-o", tmp_path / "program")
    assert run(tmp_path / "program", tree, env=stand_in(tmp_path)).stdout == ""
    assert driver_log(tmp_path, "launch") == [
        "launch scale on 0: 4 1 1 32 2 1 0",
        "launch nothing on 0: 4 1 1 32 2 1 0",
    ]
    result = run(tmp_path / "program", tree, env=stand_in(tmp_path, gpus="7.5"))
    assert result.stdout.startswith("CUPACK_ERROR_NO_IMAGE module 'default' has no image")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("scale(package, config, nullptr, Box{})", "another number of arguments"),
        ("scale(package, config, nullptr, Box{}, 1)", "size is not that of the kernel's"),
        ("scale(package, config, nullptr, Box{}, Counted{})", "trivially copyable"),
        ("unsettled(package, config, 1.0)", "differ between targets"),
        ("mangled(package, config, 1)", "mangled"),
    ],
)
def test_a_wrong_call_does_not_compile(tree, call, words):
    assert words in compile_calls(tree, f"ops::default_::{call}", "-fsyntax-only", code=1).stderr


def test_names_that_are_macros_or_keywords_compile(cupack, tmp_path):
    names = ["EOF", "NULL", "BUFSIZ", "EDOM", "stdin", "i386", "offsetof", "__FILE__"]
    names += ["std", "cupack", "3d", "module", "defined"]
    entries = "".join(f".visible .entry {k}() {{ ret; }}\n" for k in ("k", "EOF", "MINE", "alloca"))
    recipe = '[package]\nname = "NULL"\nversion = "1"\n'
    recipe += "".join(f'[[module]]\nname = "{name}"\nprebuilt = "k.ptx"\n' for name in names)
    write(tmp_path, {"cupack.toml": recipe, "k.ptx": ".version 8.0\n.target sm_80\n" + entries})
    cupack("build", "-o", "tree")
    program = """
        #include <cstdio>
        #include <cstdlib>
        #define MINE 1
        #include <NULL/kernels.hpp>
        static_assert(EOF == -1 && MINE == 1, "the macros are back");
        void call(cupack_launch_config config) {
          cupack::NULL_::EOF_::MINE_(NULL, config);
          cupack::NULL_::stdin::k(NULL, config);
        }
        """
    flags = ["-std=gnu++17", *STRICT, f"-I{INCLUDE}", f"-I{tmp_path}/tree/include"]
    run("c++", *flags, "-fsyntax-only", "-x", "c++", "-", input=program)
