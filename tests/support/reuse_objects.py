"""A compiler launcher for the tests that build another copy of cupack.

Usage: reuse_objects.py BUILD COMPILER ARGUMENT...

BUILD is an up-to-date build folder of the checkout that was copied. If it has compiled the same
source with flags that mean the same, its object is taken; anything else goes to the compiler. That
brings such a test from minutes to seconds, while a flag that the build files get wrong still
reaches a real compile. ccache cannot do this, because it takes a source in another folder layout
for another source.
"""

import json
import os
import shutil
import sys

# These change neither whether the code compiles nor what a correct program does.
HARMLESS = ("-W", "-O0", "-pipe", "-fdiagnostics-color", "-D_GLIBCXX_ASSERTIONS", "-MD")


def value_of(arguments: list[str], option: str) -> str:
    return arguments[arguments.index(option) + 1]


def meaning(arguments: list[str], root: str) -> list[str]:
    """The flags, with include folders made relative to the sources' `root`."""
    # Meson adds the build folder's twin of each include folder, where nothing is generated.
    return [
        word.replace(root, "")
        for word in arguments
        if word.startswith("-") and not word.startswith(HARMLESS)
        if not word.startswith("-I") or word.startswith(("-I/", "-I" + root))
    ]


def reuse(build: str, arguments: list[str]) -> bool:
    if not {"-c", "-o", "-MF"} <= set(arguments):
        return False
    source = value_of(arguments, "-c")
    with open(os.path.join(build, "compile_commands.json")) as database:
        entries = json.load(database)
    for entry in entries:
        relative = entry["file"].lstrip("./")
        if not source.endswith("/" + relative):
            continue
        theirs = entry["command"].replace("'", "").split()
        our_root, their_root = (path.removesuffix(relative) for path in (source, entry["file"]))
        built = os.path.join(build, entry["output"])
        if meaning(arguments, our_root) == meaning(theirs, their_root) and os.path.exists(built):
            shutil.copyfile(built, value_of(arguments, "-o"))
            with open(value_of(arguments, "-MF"), "w") as depfile:
                depfile.write(f"{value_of(arguments, '-o')}: {source}\n")
            return True
    return False


if __name__ == "__main__":
    if not reuse(sys.argv[1], sys.argv[3:]):
        os.execvp(sys.argv[2], sys.argv[2:])
