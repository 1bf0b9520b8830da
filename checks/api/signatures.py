"""Writes the types and signatures of rustdoc's JSON as Rust, without what a caller cannot depend on."""

from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]


def wrapped(opening: str, parts: Iterable[str], closing: str) -> str:
    text = ", ".join(part for part in parts if part)
    return f"{opening}{text}{closing}" if text else ""


class Writer:
    """A type is named by its crate and its own name, as the private modules between them may change."""

    def __init__(self, crate: Json) -> None:
        self.paths: Json = crate["paths"]

    def name(self, item: int, written: str) -> str:
        path = self.paths.get(str(item), {"path": written.split("::")})["path"]
        return str(path[-1]) if path[0] in ("core", "alloc", "std", path[-1]) else f"{path[0]}::{path[-1]}"

    def path(self, path: Json) -> str:
        return self.name(path["id"], path["path"]) + self.arguments(path["args"])

    def arguments(self, arguments: Json | None) -> str:
        match arguments:
            case {"angle_bracketed": {"args": values, "constraints": constraints}}:
                bound = (f"{each['name']} {self.binding(each['binding'])}" for each in constraints)
                return wrapped("<", [*map(self.type, values), *bound], ">")
            case {"parenthesized": {"inputs": inputs, "output": output}}:
                return f"({', '.join(map(self.type, inputs))}) -> {self.type(output)}"
        return ""

    def binding(self, binding: Json) -> str:
        return (
            f"= {self.type(binding['equality'])}"
            if "equality" in binding
            else self.bounds(binding["constraint"])
        )

    def bounds(self, bounds: list[Json]) -> str:
        def bound(bound: Json) -> str:
            match bound:
                case {"trait_bound": {"trait": trait, "modifier": modifier}}:
                    return ("?" if modifier == "maybe" else "") + self.path(trait)
            return "'static" if bound.get("outlives") == "'static" else ""

        return " + ".join(sorted(filter(None, map(bound, bounds))))

    def type(self, value: Json | None) -> str:
        match value:
            case None:
                return "()"
            case {"type": inner} | {"slice": inner}:
                return f"[{self.type(inner)}]" if "slice" in value else self.type(inner)
            case {"generic": str(name)} | {"primitive": str(name)} | {"const": {"expr": str(name)}}:
                return name
            case {"lifetime": lifetime}:
                return "'static" if lifetime == "'static" else ""
            case {"resolved_path": path}:
                return self.path(path)
            case {"tuple": parts}:
                return f"({', '.join(map(self.type, parts))})"
            case {"array": {"type": inner, "len": length}}:
                return f"[{self.type(inner)}; {length}]"
            case {"borrowed_ref": {"type": inner, "is_mutable": is_mutable, "lifetime": lifetime}}:
                marks = ["&", "'static " * (lifetime == "'static"), "mut " * is_mutable]
                return "".join(marks) + self.type(inner)
            case {"raw_pointer": {"type": inner, "is_mutable": is_mutable}}:
                return f"*{'mut' if is_mutable else 'const'} {self.type(inner)}"
            case {"impl_trait": bounds}:
                return f"impl {self.bounds(bounds)}"
            case {"dyn_trait": {"traits": traits}}:
                return "dyn " + " + ".join(self.path(each["trait"]) for each in traits)
            case {"function_pointer": {"sig": signature}}:
                return f"fn{self.signature(signature)}"
            case {"qualified_path": {"self_type": owner, "name": name}}:
                return f"{self.type(owner)}::{name}"
        raise ValueError(f"rustdoc has a new kind of type: {value}")

    def signature(self, signature: Json) -> str:
        inputs = ", ".join(self.type(each) for _, each in signature["inputs"])
        return f"({inputs}) -> {self.type(signature['output'])}"

    def generics(self, generics: Json) -> str:
        bounds: dict[str, list[Json]] = {}
        for parameter in generics["params"]:
            kind = parameter["kind"].get("type")
            if kind and not kind["is_synthetic"]:
                bounds[parameter["name"]] = list(kind["bounds"])
        for predicate in generics["where_predicates"]:
            if bound := predicate.get("bound_predicate"):
                bounds.setdefault(self.type(bound["type"]), []).extend(bound["bounds"])
        return wrapped(
            "<", (f"{name}: {self.bounds(each)}".rstrip(": ") for name, each in bounds.items()), ">"
        )
