"""Tools that are ordinary functions of the calling program."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from time import perf_counter

from react_core.agent import Parameter, Tool, Tools
from react_core.messages import Call, CallFromCode
from react_core.run import Failure, Result


class Functions:
    concurrent = True

    def __init__(self, functions: Mapping[str, Callable[..., object]]) -> None:
        self._functions = functions
        self.tools: Tools = _Descriptions(functions)

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        function, started = self._functions[call.tool], perf_counter()
        failure, literal = None, False
        try:
            given = call.input
            value = _awaited(function(given) if isinstance(given, str) else function(**given))
            if isinstance(call, CallFromCode):
                from react_core.tools.guest import plain

                literal = not isinstance(value := plain(value), str)
            text = str(value)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            fits = not isinstance(error, TypeError) or _fits(function, call)
            text = _message(error)
            failure = Failure("exception" if fits else "arguments", type(error).__name__)
        return Result(text, failure, seconds=perf_counter() - started, literal=literal), state


def _awaited(returned: object) -> object:
    if type(returned) is not str and inspect.isawaitable(returned):
        # Imported here because asyncio takes longer to load than all of this package.
        from react_core.tools.awaiting import wait_for

        returned = wait_for(returned)
    return returned


def _fits(function: Callable[..., object], call: Call) -> bool:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return True
    try:
        signature.bind(call.input) if isinstance(call.input, str) else signature.bind(**call.input)
    except TypeError:
        return False
    return True


def _message(error: BaseException) -> str:
    try:
        return str(error)
    except KeyboardInterrupt:
        raise
    except BaseException:
        return type(error).__name__


class _Descriptions(Mapping[str, Tool]):
    """Describes a function only when asked: reading a signature costs more than a step."""

    def __init__(self, functions: Mapping[str, Callable[..., object]]) -> None:
        self._functions = functions

    def __contains__(self, name: object) -> bool:
        return name in self._functions

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)

    def __len__(self) -> int:
        return len(self._functions)

    def __getitem__(self, name: str) -> Tool:
        return _describe(name, self._functions[name])


def _describe(name: str, function: Callable[..., object]) -> Tool:
    description = inspect.getdoc(function) or ""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # many built-in functions have none
        return Tool(name, description, (Parameter("input"),), guessed=True)
    takes_more = any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values())
    parameters = tuple(
        Parameter(p.name, p.default is p.empty, _annotation(p))
        for p in signature.parameters.values()
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    )
    return Tool(name, description, parameters, takes_more=takes_more)


def _annotation(parameter: inspect.Parameter) -> str:
    annotation = parameter.annotation
    if annotation is parameter.empty:
        return ""
    return annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
