#!/usr/bin/env python3
"""Lists the public API of the workspace that it is run in, a promise a line. Given listings, it fails if any of
their lines is gone.

It reads rustdoc's JSON, whose format changes, so put the stated minimum Rust first on PATH.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from signatures import Json, Writer

# Its documentation tells programs to expect more fields and values.
GROWING = "smaccel_server::proto::"

# No stable program can name these.
UNSTABLE_TRAITS = ("Freeze", "UnsafeUnpin", "StructuralPartialEq")


class Crate(Writer):
    def __init__(self, file: Path) -> None:
        crate = json.loads(file.read_text())
        super().__init__(crate)
        self.index: Json = crate["index"]
        self.root: Json = self.index[str(crate["root"])]

    def items(self, ids: list[int | None]) -> list[Json]:
        return [self.index[str(each)] for each in ids if str(each) in self.index]

    def members(self, owner: str, ids: list[int | None]) -> Iterator[str]:
        for member in self.items(ids):
            yield from self.lines(f"{owner}::{member['name'] or member['inner']['use']['name']}", member)

    def lines(self, path: str, item: Json) -> Iterator[str]:
        [(kind, inner)] = item["inner"].items()
        is_closed = "non_exhaustive" not in item["attrs"] and not path.startswith(GROWING)
        match kind:
            case "module":
                yield from self.members(path, inner["items"])
            case "use" if str(inner["id"]) in self.index:
                yield from self.lines(path, self.index[str(inner["id"])])
            case "use":
                yield f"{path} is {self.name(inner['id'], inner['source'])}"
            case "function":
                marks = "".join(f"{mark} " for mark in ("async", "unsafe") if inner["header"][f"is_{mark}"])
                yield f"{path} {marks}fn{self.generics(inner['generics'])}{self.signature(inner['sig'])}"
                yield from [f"{path} const"] * inner["header"]["is_const"]
            case "struct":
                plain = inner["kind"].get("plain", {}) if isinstance(inner["kind"], dict) else {}
                yield f"{path} struct{self.generics(inner['generics'])}"
                yield from self.members(path, plain.get("fields", []))
                if is_closed and plain and not plain["has_stripped_fields"]:
                    yield f"{path} has only {[field['name'] for field in self.items(plain['fields'])]}"
                yield from self.implementations(path, inner["impls"])
            case "enum":
                yield f"{path} enum{self.generics(inner['generics'])}"
                yield from self.members(path, inner["variants"])
                if is_closed:
                    yield f"{path} has only {[variant['name'] for variant in self.items(inner['variants'])]}"
                yield from self.implementations(path, inner["impls"])
            case "trait":
                members = self.items(inner["items"])
                required = [
                    each["name"] for each in members if not each["inner"].get("function", {}).get("has_body")
                ]
                yield f"{path} trait{self.generics(inner['generics'])}: {self.bounds(inner['bounds'])}".rstrip(
                    ": "
                )
                yield f"{path} requires {sorted(required)}"
                yield from self.members(path, inner["items"])
                yield from self.implementations(path, inner["implementations"])
            case "struct_field":
                yield f"{path}: {self.type(inner)}"
            case "constant" | "assoc_const" | "type_alias" | "static":
                yield f"{path}: {self.type(inner['type'])}"
            case _:
                yield f"{path} {kind}"

    def implementations(self, owner: str, ids: list[int | None]) -> Iterator[str]:
        for block in (item["inner"]["impl"] for item in self.items(ids)):
            if block["trait"] is None:
                arguments = self.arguments(block["for"]["resolved_path"]["args"])
                yield from self.members(owner + arguments, block["items"])
            elif not (
                block["is_negative"] or block["blanket_impl"] or self.path(block["trait"]) in UNSTABLE_TRAITS
            ):
                # The bounds of an automatic trait are spelt in private fields' types.
                generics = "" if block["is_synthetic"] else self.generics(block["generics"])
                head = f"impl{generics} {self.path(block['trait'])} for {self.type(block['for'])}"
                yield head
                for member in self.items(block["items"]):
                    if assigned := member["inner"].get("assoc_type"):
                        yield f"{head}: {member['name']} = {self.type(assigned['type'])}"


def listing() -> list[str]:
    metadata = json.loads(subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version=1"]))
    unstable = {
        "RUSTC_BOOTSTRAP": "smaccel,smaccel_base,smaccel_interop,smaccel_server,smaccel_sm2,smaccel_sm4,smaccel_sm9"
    }
    crates = unstable["RUSTC_BOOTSTRAP"].split(",")
    command = ["cargo", "doc", "--quiet", "--locked", "--no-deps", "--lib", "--features=smaccel/serde"]
    packages = [f"--package={name.replace('_', '-')}" for name in crates]
    flags = {"RUSTDOCFLAGS": "-Zunstable-options --output-format=json"}
    subprocess.run([*command, *packages], check=True, env=os.environ | unstable | flags)

    published = (package for package in metadata["packages"] if package["publish"] != [])
    lines = {
        f"{each['name']} feature {name}"
        for each in published
        for name in each["features"]
        if name != "test-hooks"
    }
    for name in crates:
        crate = Crate(Path(metadata["target_directory"], "doc", f"{name}.json"))
        lines.update(crate.lines(name, crate.root))
    return sorted(lines)


def main() -> None:
    current = listing()
    if len(sys.argv) == 1:
        print(*current, sep="\n")
    for released in map(Path, sys.argv[1:]):
        if broken := sorted(set(released.read_text().splitlines()) - set(current)):
            sys.exit("\n".join([f"{released} promises these, and they are gone or changed:", *broken]))


if __name__ == "__main__":
    main()
