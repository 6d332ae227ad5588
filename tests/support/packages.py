"""Makes package trees and archives without a compiler, well-formed or not."""

import hashlib
import io
import json
import platform
import subprocess
import tarfile
from dataclasses import dataclass, field
from pathlib import Path

from support.harness import snapshot, write


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def dump(document):
    return (json.dumps(document, indent=2, sort_keys=True) + "\n").encode()


@dataclass
class Package:
    """`modules` is {name: targets}, `libraries` {name: symbols}, `extra` {path: (part, bytes)}."""

    name: str = "demo"
    version: str = "1.0.0"
    variant: str | None = None
    abi: int = 1
    modules: dict = field(default_factory=lambda: {"copy": ["sm_80", "sm_90", "compute_80"]})
    libraries: dict = field(default_factory=dict)
    host: dict = field(default_factory=dict)
    extra: dict = field(default_factory=dict)
    salt: str = ""

    @property
    def stem(self):
        return "-".join(filter(None, (self.name, self.version, self.variant)))

    @property
    def own(self):
        return f"share/cupack/{self.name}"

    def files(self):
        """{path: (part, bytes)}, less the manifest."""
        targets = sorted({target for targets in self.modules.values() for target in targets})
        inputs = {
            "schema": 1,
            "targets": targets,
            "settings": {},
            "modules": {m: {"kind": "fatbin", "sources": [f"{m}.cu"]} for m in self.modules},
            "files": {"copy.cu": sha256((self.version + self.salt).encode())},
        }
        pkgconfig = "lib" if self.libraries else "share"
        parts = {
            f"include/{self.name}/config.h": "dev",
            f"{pkgconfig}/pkgconfig/{self.name}.pc": "dev",
            **{f"lib/lib{library}.a": "host" for library in self.libraries},
            **{self.image(m, t): t for m, targets in self.modules.items() for t in targets},
        }
        files = {p: (part, f"{p} {self.stem}{self.salt}\n".encode()) for p, part in parts.items()}
        return {**files, f"{self.own}/inputs.lock": ("common", dump(inputs)), **self.extra}

    def image(self, module, target):
        return f"{self.own}/{target}/{module}.fatbin"

    def manifest(self):
        parts = {}
        for path, (part, data) in self.files().items():
            entry = {"sha256": sha256(data), "size": len(data)}
            parts.setdefault(part, {"files": {}})["files"][path] = entry
        modules = {}
        for name, targets in self.modules.items():
            images = [
                {"target": t, "path": self.image(name, t), "min_driver": "13.0"} for t in targets
            ]
            modules[name] = {"kind": "fatbin", "images": images}
        for name, symbols in self.libraries.items():
            library = {"path": f"lib/lib{name}.a", "targets": ["sm_80"], "symbols": symbols}
            modules[name] = {"kind": "static", "images": [], "library": library}
        host = {"arch": platform.machine(), "libc": "glibc", "libdir": "lib", **self.host}
        return {
            "schema": 1,
            "name": self.name,
            "version": self.version,
            "variant": self.variant,
            "abi": self.abi,
            "host": host if self.libraries or self.host else None,
            "modules": modules,
            "parts": parts,
        }

    def contents(self):
        """{path: bytes} of the unsigned tree."""
        files = {path: data for path, (_, data) in self.files().items()}
        return {f"{self.own}/manifest.json": dump(self.manifest()), **files}

    def write(self, folder):
        return write(folder, self.contents())


@dataclass
class Key:
    secret: Path
    public: Path

    @classmethod
    def make(cls, cupack, name):
        cupack("keygen", name)
        return cls(cupack.folder / f"{name}.key", cupack.folder / f"{name}.pub")

    @property
    def text(self):
        return self.public.read_text().splitlines()[1]


def release(cupack, package, key, *options, output="dist"):
    """Packs and signs. Returns the index's path."""
    tree = package.write(cupack.folder / "trees" / (package.stem + package.salt))
    cupack("pack", tree, "-o", output, *(["--key", key.secret] if key else []), *options)
    return cupack.folder / output / f"{package.stem}.index.json"


def write_uses(folder, key, **uses):
    """A recipe with a [uses] table for each keyword, whose value overrides these defaults."""
    lines = []
    for name, fields in uses.items():
        fields = {"version": "1.0.0", "from": "dist", "keys": [key.text] if key else [], **fields}
        lines += [f"[uses.{name}]", *(f"{k} = {json.dumps(v)}" for k, v in fields.items() if v)]
    return write(folder, {"cupack.toml": "\n".join(lines) + "\n"})


def unsigned_files(prefix):
    """What an install took from the unsigned tree: no signature, and no record of its own."""
    added = (".minisig", "/.cupack-installed")
    return {path: data for path, data in snapshot(prefix).items() if not path.endswith(added)}


def archive_of(index):
    return Path(str(index).replace(".index.json", ".tar.zst"))


def zstd(data, *options):
    return subprocess.run(
        ["zstd", "-qc", *options], input=data, capture_output=True, check=True
    ).stdout


def tar_entry(name, data=b"", **attributes):
    """The bytes of one entry. A `size` that is given may lie."""
    info = tarfile.TarInfo(name)
    for attribute, value in {"size": len(data), **attributes}.items():
        setattr(info, attribute, value)
    return info.tobuf(tarfile.PAX_FORMAT) + data + bytes(-len(data) % 512)


def write_archive(path, entries):
    Path(path).write_bytes(zstd(b"".join(entries) + bytes(1024)))
    return path


def read_archive(path):
    """[(TarInfo, bytes)], by Python's tar reader and the zstd program."""
    with tarfile.open(fileobj=io.BytesIO(zstd(Path(path).read_bytes(), "-d"))) as tar:
        return [(info, tar.extractfile(info).read()) for info in tar]


def flip(path, at=None):
    data = bytearray(Path(path).read_bytes())
    data[len(data) // 2 if at is None else at] ^= 0x01
    Path(path).write_bytes(data)


def listing(folder):
    """Every name under a folder, with links and empty folders: what snapshot() leaves out."""
    return sorted((str(p.relative_to(folder)), p.is_symlink()) for p in Path(folder).rglob("*"))
