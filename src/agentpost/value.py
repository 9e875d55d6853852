"""The base of frozen, typed values.

Importing `dataclasses` and defining a dozen of them costs half as much again as the rest of
`agentpost send`. A `Value` reads like a frozen, keyword-only dataclass and costs nothing to define.
"""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, dataclass_transform

_set = object.__setattr__


class _AsDataclass:
    """Describes a value to `dataclasses.asdict`, msgspec and their like, once they ask."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name
        self._known: dict[type, Any] = {}

    def __get__(self, instance: object, owner: type[Value]) -> Any:
        if owner not in self._known:
            import dataclasses
            import typing

            types = typing.get_type_hints(owner)
            fields = [
                (name, types[name], owner._defaults.get(name, dataclasses.MISSING))
                for name in owner._fields
            ]
            twin = dataclasses.make_dataclass(owner.__name__, fields, frozen=True, kw_only=True)
            self._known[owner] = getattr(twin, self._name)
        return self._known[owner]


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Value:
    """Fields are the annotated names. Defaults must be immutable."""

    if TYPE_CHECKING:
        _fields: ClassVar[dict[str, None]]
        _defaults: ClassVar[dict[str, Any]]
        _names: ClassVar[frozenset[str]]
    else:
        _fields, _defaults, _names = {}, {}, frozenset()
        __dataclass_fields__ = _AsDataclass()
        __dataclass_params__ = _AsDataclass()

    def __init_subclass__(cls) -> None:
        own = cls.__annotations__
        cls._fields = {**cls._fields, **dict.fromkeys(own)}
        cls._defaults = {**cls._defaults, **{n: vars(cls)[n] for n in own if n in vars(cls)}}
        cls._names = frozenset(cls._fields)

    def __init__(self, **fields: Any) -> None:
        whole = self._defaults | fields
        if len(whole) != len(self._names) or not self._names.issuperset(fields):
            odd = ", ".join(sorted(whole.keys() ^ self._names))
            raise TypeError(f"{type(self).__name__}: missing or unknown fields: {odd}")
        _set(self, "__dict__", whole)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is frozen")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"{type(self).__name__} is frozen")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(v for n in self._fields if not isinstance(v := getattr(self, n), dict)))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._fields)
        return f"{type(self).__name__}({fields})"


V = TypeVar("V", bound=Value)


def adopt(kind: type[V], fields: dict[str, Any]) -> V:
    """Make a value that owns these fields, without checking them. It is quicker than the class."""
    value = object.__new__(kind)
    _set(value, "__dict__", fields)
    return value


def replace(value: V, /, **changes: Any) -> V:
    """Return a copy of `value` with some fields changed."""
    if not value._names.issuperset(changes):
        odd = ", ".join(sorted(changes.keys() - value._names))
        raise TypeError(f"{type(value).__name__}: unknown fields: {odd}")
    return adopt(type(value), vars(value) | changes)


def plain(value: object) -> Any:
    """Make a value or a time (in ISO 8601) fit for JSON. Give this to `json.dumps` as `default`."""
    if isinstance(value, Value):
        return {name: getattr(value, name) for name in value._fields}
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    raise TypeError(f"{type(value).__name__} cannot be written as JSON")
