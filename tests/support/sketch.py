"""Writes package trees from a description, for tests of reports. The images are only filler."""

import hashlib
import json

from support.harness import write


def kernel(name, *sizes, **figures):
    """A kernel whose parameters have those sizes, each at its natural offset."""
    parameters, end = [], 0
    for size in sizes:
        offset = end + -end % min(size, 8)
        parameters.append([offset, size])
        end = offset + size
    return {"name": name, "parameters": parameters, **figures}


def image(target, *kernels, size=1000, driver="13.0", filler=None):
    """Images with the same filler and size have the same bytes."""
    fields = {"target": target, "min_driver": driver, "kernels": list(kernels)}
    return {**fields, "size": size, "filler": filler}


def images(targets, *kernels, **options):
    return [image(target, *kernels, **options) for target in targets.split()]


def library(targets="", exports=(), size=1000):
    return {"targets": targets.split(), "exports": list(exports), "size": size}


def sketch(folder, modules, name="demo", kinds=None, **fields):
    """`modules` maps each name to a list of images, or to a library."""
    own = f"share/cupack/{name}"
    files, parts, described = {}, {}, {}

    def add(part, path, size, filler=None):
        files[path] = data = (filler or path).encode().ljust(size, b".")[:size]
        listed = parts.setdefault(part, {"files": {}})["files"]
        listed[path] = {"sha256": hashlib.sha256(data).hexdigest(), "size": size}
        return path

    add("common", f"{own}/inputs.lock", 100)
    for module, content in modules.items():
        if isinstance(content, dict):
            path = add("host", f"lib/lib{module}.a", content["size"])
            entry = {"path": path, "targets": content["targets"], "exports": content["exports"]}
            described[module] = {"kind": "static", "images": [], "library": entry}
            fields["host"] = {"arch": "x86_64", "libc": "unknown", "libdir": "lib"}
            continue
        described[module] = {"kind": (kinds or {}).get(module, "fatbin"), "images": []}
        for item in map(dict, content):
            path = f"{own}/{item['target']}/{module}.fatbin"
            item["path"] = add(item["target"], path, item.pop("size"), item.pop("filler"))
            described[module]["images"].append(item)

    manifest = {"schema": 1, "requires": [], "name": name, "version": "1.0", "abi": 1}
    manifest |= {"modules": described, "parts": parts, **fields}
    return write(folder, {**files, f"{own}/manifest.json": json.dumps(manifest).encode()})
