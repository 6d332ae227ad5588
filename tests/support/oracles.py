"""What cuobjdump and ptxas say of device code, and what cupack's reader says."""

import json
import re
import shutil
from pathlib import Path

from support.harness import BUILD, TOOLKITS, run

# A toolkit need not have cuobjdump, and the newest reads what the others write.
CUOBJDUMP = next(
    filter(None, [*(shutil.which(t / "bin/cuobjdump") for t in sorted(TOOLKITS)[::-1])]),
    shutil.which("cuobjdump"),
)
COMPILERS = [Path(n) for n in [shutil.which("nvcc"), *(t / "bin/nvcc" for t in TOOLKITS)] if n]


def read(path):
    return json.loads(run(BUILD / "tests/unit/image_info/image-dump", path).stdout)


def refusal(path):
    return run(BUILD / "tests/unit/image_info/image-dump", path, code=1).stderr


def release(nvcc):
    return re.search(r"release (\d+\.\d+)", run(nvcc, "--version").stdout)[1]


def cuobjdump_targets(path):
    """Of each entry, in the file's order."""
    found = re.findall(r"Fatbin (elf|ptx) code:\n=+\narch = sm(\w+)", run(CUOBJDUMP, path).stdout)
    return [("sm" if kind == "elf" else "compute") + number for kind, number in found]


def cuobjdump_kernels(path):
    """{target: {kernel: figures}} for the machine code in a fatbin."""
    text = run(CUOBJDUMP, "--dump-elf", "--dump-resource-usage", path).stdout
    targets = {}
    for entry in text.split("Fatbin elf code:")[1:]:
        kernels = targets[re.search(r"arch = (\w+)", entry)[1]] = {}
        constant = re.search(r"Common:\n.*CONSTANT\[3\]:(\d+)", entry)
        usage = r"Function (\S+):\n +REG:(\d+) STACK:(\d+) SHARED:(\d+)"
        for name, registers, stack, shared in re.findall(usage, entry):
            info = re.search(rf"^\.nv\.info\.{re.escape(name)}\n(.*?)^\.", entry, re.M | re.S)[1]
            listed = re.findall(r"Ordinal : (\w+)\s+Offset +: (\w+)\s+Size +: (\w+)", info)
            bound = re.search(r"EIATTR_MAX_THREADS\n.*\n\s*Value:\s*(\w+)", info)
            kernels[name] = {
                "registers": int(registers),
                "stack_bytes": int(stack),
                "shared_with_reserve": int(shared),
                "constant_bytes": int(constant[1]) if constant else 0,
                "max_threads": int(bound[1], 16) if bound else None,
                "parameters": [
                    {"offset": offset, "size": size}
                    for _, offset, size in sorted([int(n, 16) for n in row] for row in listed)
                ],
            }
    return targets


def ptxas_kernels(log):
    """{target: {kernel: figures}} from the output of `nvcc -Xptxas -v`."""
    targets = {}
    for report in log.split("Compiling entry function ")[1:]:
        name, target = re.match(r"'(\S+)' for '(\w+)'", report).groups()
        shared = re.search(r"(\d+) bytes smem", report)
        targets.setdefault(target, {})[name] = {
            "spill_bytes": sum(map(int, re.findall(r"(\d+) bytes spill stores", report))),
            "shared_bytes": int(shared[1]) if shared else 0,
        }
    return targets


def compare(entries, fatbin, log):
    """Asserts that all three agree on every kernel's machine code. Returns how many there are."""
    dumped, logged = cuobjdump_kernels(fatbin), ptxas_kernels(log)
    assert [entry["target"] for entry in entries] == cuobjdump_targets(fatbin)
    for entry in (entry for entry in entries if entry["target"].startswith("sm_")):
        assert [kernel["name"] for kernel in entry["kernels"]] == sorted(dumped[entry["target"]])
        for kernel in entry["kernels"]:
            expected = {**dumped[entry["target"]][kernel["name"]]}
            expected |= logged[entry["target"]][kernel["name"]]
            assert expected.pop("shared_with_reserve") - kernel["shared_bytes"] in (0, 1024)
            actual = {key: kernel.get(key) for key in expected}
            assert actual == expected, (entry["target"], kernel["name"], actual, expected)
    return sum(map(len, dumped.values()))
