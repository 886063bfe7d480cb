"""What the rewrites put in place of missing features. Runs in the sandbox, as `_extras_`."""

from collections import deque, namedtuple
from itertools import chain
from typing import Any

from _host_ import date_error, type_has  # type: ignore[import-not-found]

iterator = iter
part = slice
TypedDict = dict
_ABSENT: list[Any] = []
_CALLABLE = ("function", "method", "builtin_function_or_method", "partial", "_lru_cache_wrapper")
_known: dict[tuple[str, str], bool] = {}


class Object:
    """For `object()`, as a marker."""


class Static:
    """For @staticmethod: unlike a function, an object in a class is not given `self`."""

    def __init__(self, function: Any) -> None:
        self.function = function

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)


class Property:
    def __init__(self, getter: Any) -> None:
        self.getter = getter


def callable(value: Any) -> bool:
    return isinstance(value, type) or type(value).__name__ in _CALLABLE or _has(value, "__call__")


def hasattr(value: Any, name: str) -> bool:
    """The interpreter's own cannot see the methods of built-in types."""
    if _has(value, name):
        return True
    question = ((value if isinstance(value, type) else type(value)).__name__, name)
    if question not in _known:
        _known[question] = type_has(*question)
    return _known[question]


def get_attribute(value: Any, name: Any, *default: Any) -> Any:
    """For getattr, which cannot see them either."""
    if _has(value, name) or name.startswith("_") or not hasattr(value, name):
        return getattr(value, name, *default)
    if not isinstance(value, (str, bytes, list, tuple, dict, set)):
        raise NotImplementedError(f"getattr of {name} on this kind of value")
    return eval(f"lambda owner: lambda *a, **k: owner.{name}(*a, **k)")(value)


def date_and_format(text: Any, form: Any) -> Any:
    """The arguments for strptime, which here takes dates that CPython refuses."""
    if isinstance(text, str) and isinstance(form, str) and (error := date_error(text, form)):
        raise ValueError(error)
    return text, form


def _has(value: Any, name: str) -> bool:
    return getattr(value, name, _ABSENT) is not _ABSENT


def named_tuple(name: str, fields: list[str], defaults: list[Any]) -> Any:
    return namedtuple(name, fields, defaults=defaults)


def belongs(test: Any, value: Any, classes: Any) -> Any:
    """For isinstance and issubclass, which here refuse `typing.Mapping` and the like."""
    if isinstance(classes, tuple):
        return any([belongs(test, value, one) for one in classes])  # noqa: C419
    try:
        return test(value, classes)
    except TypeError:
        name = repr(classes)
        if "typing." not in name or "[" in name:
            raise
    if name in _CONCRETE:
        return test(value, _CONCRETE[name])
    if name in _BY_METHOD and test is isinstance:
        return _BY_METHOD[name](value)
    raise NotImplementedError(f"a test of a type against {name}")


def _is_iterable(value: Any) -> bool:
    try:
        iter(value)
    except TypeError:
        return False
    return True


_CONCRETE: dict[str, Any] = {
    "typing.Dict": dict,
    "typing.FrozenSet": frozenset,
    "typing.List": list,
    "typing.Mapping": dict,
    "typing.Sequence": (list, tuple, str, bytes, range, deque),
    "typing.Set": set,
    "typing.Tuple": tuple,
}
_BY_METHOD = {"typing.Callable": callable, "typing.Iterable": _is_iterable}


def lazily(items: Any, produce: Any) -> Any:
    """For a generator expression, which the interpreter would turn into a list at once."""
    return chain.from_iterable(map(produce, items))


def delete(container: Any, key: Any) -> None:
    if isinstance(container, list) and isinstance(key, slice):
        doomed = set(range(len(container))[key])
        container[:] = [item for index, item in enumerate(container) if index not in doomed]
    elif isinstance(container, list) and isinstance(key, int):
        container[key] = None  # Fails in the words that `del` would use.
        container.pop(key)
    elif isinstance(container, list):
        raise TypeError(f"list indices must be integers or slices, not {type(key).__name__}")
    elif isinstance(container, dict):
        container.pop(key)
    elif _has(container, "__delitem__"):
        container.__delitem__(key)
    elif isinstance(container, (str, bytes, tuple, set, int, float)) or container is None:
        raise TypeError(f"'{type(container).__name__}' object doesn't support item deletion")
    else:
        raise NotImplementedError(f"del on an item of a {type(container).__name__}")


def attribute(owner: Any, name: str, types: list[str], method: Any) -> Any:
    """`owner.name` where it is not called: a property, or a method of a built-in type."""
    if not _has(owner, name):
        if isinstance(owner, type) and owner.__name__ in types:
            return method
        if type(owner).__name__ in types:
            return lambda *arguments, **keywords: method(owner, *arguments, **keywords)
    value = getattr(owner, name)
    if isinstance(value, Property) and not isinstance(owner, type):
        return value.getter(owner)
    return value


def settable(owner: Any, name: str) -> Any:
    if isinstance(getattr(owner, name, None), Property):
        raise AttributeError(f"property '{name}' of '{type(owner).__name__}' object has no setter")
    return owner


def inherited(cls: Any, instance: Any, name: str) -> Any:
    """For `super().name`."""
    order = list(type(instance).__mro__)
    for base in order[order.index(cls) + 1 : -1]:
        found = getattr(base, name, None)
        if found is not None and all(
            getattr(above, name, None) is not found for above in base.__bases__
        ):
            return lambda *arguments, **keywords: found(instance, *arguments, **keywords)
    if name == "__init__":
        return lambda: None
    if name.startswith("__"):
        raise NotImplementedError(f"super().{name} of object")
    raise AttributeError(f"'super' object has no attribute '{name}'")
