"""A function that runs as a formula."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import update_wrapper
from types import MethodType
from typing import Any, TypeVar

from .._errors import Error
from .._formula import FormulaCall
from .._handle import Handle, collective, collective_start, tracer
from .._libraries import library_of
from .._reports import Report, StepTime, report_of
from .nests import NESTS
from .placement import Facts, Placement, Spaces, facts_of, placement_of
from .program import Constants, Program
from .results import Traced
from .surroundings import Surroundings
from .symbols import NUMBERS, is_static
from .trace import Request, substituting, trace

Value = TypeVar("Value")

# A rank refuses a call with this to bring the others, which may need nothing new, to the making of a formula.
_NEEDS_FORMULA = "a fused function needs a new formula, which all ranks must make together."

_MOST_TRACES = 64


@dataclass
class _Version:
    """The function for one form of its arguments, on this rank."""

    traced: Traced
    facts: Facts
    program: Program | None = None


@dataclass
class _Attempt:
    """A call, which keeps its trace if it has to be made again, so that the function does not run twice."""

    request: Request
    version: _Version | None = None


class Fused:
    """A function as one operation of a plan, from `plan.fuse`. Its calls are collective.

    **Arguments and results.** The arguments are numbers, the plan's arrays with or without leading axes, and lists of
    those. The results are the same kinds of values, and the bins of `Space.bins`, in any nest of tuples, lists and
    dictionaries. The keyword `out` takes arrays for the results, nested as they are, with None for those that are to be
    new. Arithmetic is in the plan's precision.

    **What the function may use.**

    - The operators `+ - * / **`, comparisons, `& | ^ ~` on masks, and assignment in place.
    - `abs`, `conj`, `real`, `imag`, `square`, `sqrt`, `exp`, `log`, `sin`, `cos`, `tanh`, `floor`, `minimum`,
      `maximum`, `clip` and `where`, from NumPy, CuPy or PyTorch.
    - `stack`, `sum`, indexing and iterating, all on the leading axes only.
    - `copy`, `astype` and `zeros_like`.
    - The plan's `forward`, `backward` and `convolve`.
    - A space's `zeros`, `empty` and `full`, and its reductions `sum`, `max`, `min` and `bins`.

    Anything else, such as `if` on a value, raises an `Error` that names it. So does a tensor that requires a gradient.

    **When the function runs.** The first call traces the function: it runs it with symbols in place of the arrays and
    numbers, and compiles a formula. Later calls run only the formula, so a `print` or a counter in the function acts
    only while it is traced. It is traced again for arguments with other shapes, types or nesting.

    The function may reach arrays and numbers through globals, closures and attributes. Those arrays are read at each
    call. If one of those numbers changes, the function is traced again, but it is compiled again only the first time.
    With `check=False`, such a change must happen on all ranks together.

    A function is traced at every call if it draws random numbers, makes arrays of its own, or applies an operation that
    is not listed above to the arrays that it closes over. Its array library then does that part of the work. `describe`
    says whether this is so, and why.

    **What is copied.** An array that lies in memory as those of `Space.empty` do is not copied, and neither are a
    space's wavenumbers. An argument with other strides is copied at each call. A function that is traced at every call
    also has the arrays that it makes copied, and may have those that it closes over copied too. A plan with
    `copy=False` raises an `Error` in place of any such copy.
    """

    __wrapped__: Callable[..., Any]

    def __init__(self, handle: Handle, spaces: Spaces, function: Callable[..., Any]) -> None:
        """It is made by `plan.fuse`."""
        if not callable(function):
            raise Error(f"fuse takes a function, and not a {type(function).__name__}. Give a text to plan.formula.")
        update_wrapper(self, function, updated=())
        self._handle = handle
        self._spaces = spaces
        self._has_own_out = False
        with suppress(ValueError):
            self._has_own_out = "out" in inspect.signature(function).parameters

        self._surroundings: Surroundings | None = None
        self._plain: str | None = None
        self._versions: dict[object, _Version] = {}
        self._latest: Program | None = None
        self._repeats: str | None = None
        self._programs: dict[tuple[object, Placement], Program] = {}  # The same on all ranks.

        # What the ranks chose when this one had these facts, or None if that depends on the others.
        self._placements: dict[tuple[object, Facts], Placement | None] = {}

    def __repr__(self) -> str:
        return f"<pydtfft.Fused {self.__wrapped__!r}>"

    def __set_name__(self, owner: type, name: str) -> None:
        self._attribute = name

    def __get__(self, instance: object, owner: type | None = None) -> "Fused":
        if instance is None:
            return self
        method = Fused(self._handle, self._spaces, MethodType(self.__wrapped__, instance))
        found: Fused = vars(instance).setdefault(self._attribute, method)
        return found

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if (outer := tracer.get()) is not None:
            request = self._request(arguments, keywords)
            return outer.call("inline", self, (request.arguments, request.keywords, request.out), {})
        return self._use(arguments, keywords, lambda call: call.run(self._handle))

    def prepare(self, /, *arguments: Any, **keywords: Any) -> None:
        """Traces and compiles for such arguments now, and runs nothing."""
        self._use(arguments, keywords, lambda _: self._handle.core.agree("prepare of a fused function"))

    @collective_start
    def start(self, /, *arguments: Any, **keywords: Any) -> None:
        """Begins a call, whose results `plan.wait()` gives. It waits for other ranks only if it has to compile."""
        attempt = _Attempt(self._request(arguments, keywords))
        call = self._call_for(attempt)
        if call is None:
            self._compile(attempt)
            self._start_compiled(attempt)
        else:
            call.start(self._handle)

    def profile(self, /, *arguments: Any, **keywords: Any) -> list[StepTime]:
        """Makes a call, and gives the time of each of its steps on this rank."""
        return self._use(arguments, keywords, lambda call: call.profile(self._handle))

    def report(self) -> Report:
        """What the plan chose, and this rank's steps, for the latest call or `prepare`."""
        return report_of(self._handle.core.report_formula(self._latest_program().formula))

    def describe(self) -> str:
        """The problem and the report as text. It also says if each call traces the function again, and why."""
        text = self._handle.core.describe_formula(self._latest_program().formula)
        repeats = self._repeats
        return f"{text.rstrip()}\nEach call traces the function again, since {repeats}.\n" if repeats else text

    @property
    def text(self) -> str:
        """The formula of the latest call or `prepare`."""
        return self._latest_program().text

    def _latest_program(self) -> Program:
        if self._latest is None:
            raise Error("the function has not been traced yet. Call it, or its prepare(), first.", "invalid_state")
        return self._latest

    def _request(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Request:
        return Request(arguments, keywords, None if self._has_own_out else keywords.pop("out", None))

    def _use(
        self, arguments: tuple[Any, ...], keywords: dict[str, Any], action: Callable[[FormulaCall], Value]
    ) -> Value:
        attempt = _Attempt(self._request(arguments, keywords))
        if (outer := tracer.get()) is not None:
            outer.refuse("prepare or profile")
        try:
            done = self._use_if_compiled(attempt, action) if self._programs else []
            if done:
                return done[0]
        except Error as error:
            if _NEEDS_FORMULA not in str(error):
                raise
        self._compile(attempt)
        return self._use_if_compiled(attempt, action)[0]

    @collective
    def _use_if_compiled(self, attempt: _Attempt, action: Callable[[FormulaCall], Value]) -> list[Value]:
        call = self._call_for(attempt)
        if call is None and self._handle.is_checked:
            raise Error(_NEEDS_FORMULA, "mismatch")
        return [] if call is None else [action(call)]

    @collective_start
    def _start_compiled(self, attempt: _Attempt) -> None:
        call = self._call_for(attempt)
        assert call is not None
        call.start(self._handle)

    def _call_for(self, attempt: _Attempt) -> FormulaCall | None:
        """None if this rank has no formula for it. It does not communicate."""
        version = self._version_for(attempt)
        if version.program is None:
            graph = version.traced.graph
            placement = self._placements.get((graph.outline, version.facts))
            program = placement and self._programs[graph.outline, placement]
            if not program or not program.constants.allow(graph.constants):
                return None
            version.program = program
        self._latest, self._repeats = version.program, version.traced.repeats
        return version.program.call(self._handle, version.traced, attempt.request.values)

    def _version_for(self, attempt: _Attempt) -> _Version:
        if attempt.version is not None:
            return attempt.version
        request = attempt.request
        with substituting:
            if self._surroundings is None or not self._surroundings.are_unchanged():
                self._versions.clear()
                self._surroundings = Surroundings(self.__wrapped__)
            request.values = []
            shared = dict.fromkeys(self._surroundings.arrays)
            key = _form_of((request.arguments, request.keywords, request.out), request.values, shared)
            version = self._versions.get(key)
            if version is None:
                traced = trace(self._spaces, self._surroundings, request, self._plain)
                version = _Version(traced, facts_of(traced.graph, self._spaces, request.values))
                if len(self._versions) >= _MOST_TRACES:
                    self._versions.clear()
                if not traced.repeats:
                    self._versions[key] = version
        attempt.version = version
        return version

    def _compile(self, attempt: _Attempt) -> None:
        """Gives the attempt a program. Collective."""
        handle = self._handle
        with handle.together("the tracing of a fused function"):
            version = self._version_for(attempt)
            graph = version.traced.graph
            outline = hashlib.sha256(repr(graph.outline).encode()).digest()
            can_repeat = self._surroundings is not None and self._surroundings.are_unchanged()
            own = outline, can_repeat and not self._plain, version.facts, graph.constants
        gathered = handle.comm.allgather(own) if handle.comm.size > 1 else [own]
        outlines, can_repeat_all, facts, constants = zip(*gathered, strict=True)

        if len(set(outlines)) > 1:
            if all(can_repeat_all):  # One rank may need the values of an array, as for `k2[0, 0, 0] = 1`.
                self._compile_plain(attempt)
                return
            rank = next(rank for rank, other in enumerate(outlines) if other != outlines[0])
            raise Error(
                f"a fused function does other operations on rank {rank} than on rank 0, or has other kinds of"
                " arguments there. Let all ranks do the same, and pass what differs as a number or an array.",
                "mismatch",
            )

        with handle.together("the writing of a formula"):
            placement = placement_of(graph, self._spaces, frozenset.intersection(*facts))
            known = self._programs.get((graph.outline, placement))
            program = Program(
                graph, self._spaces, placement, Constants(None if known is None else known.constants, list(constants))
            )
        if known is not None and known.text == program.text:
            program = known
        else:
            program.formula = handle.core.create_formula(program.text)
            self._programs[graph.outline, placement] = program
        if self._placements.setdefault((graph.outline, version.facts), placement) != placement:
            self._placements[graph.outline, version.facts] = None
        for other in self._versions.values():
            other.program = None
        is_ambiguous = self._placements[graph.outline, version.facts] is None
        attempt.version = _Version(version.traced, version.facts, program) if is_ambiguous else version
        attempt.version.program = program

    def _compile_plain(self, attempt: _Attempt) -> None:
        self._plain, attempt.version = "the ranks do different things with the arrays that it closes over", None
        self._versions.clear()
        try:
            self._compile(attempt)
        except BaseException:
            self._plain = None
            raise


def _form_of(value: Any, values: list[Any], shared: dict[int, int | None]) -> object:
    """All that a trace depends on. It adds to `values`, and notes in `shared` where each array first occurs."""
    if isinstance(value, NESTS):
        names, items = (tuple(value), value.values()) if isinstance(value, dict) else (None, value)
        return type(value), names, *[_form_of(item, values, shared) for item in items]
    if is_static(value):
        return value
    values.append(value)
    if isinstance(value, NUMBERS):
        return type(value)
    library_of(value.__class__)
    first = shared.setdefault(id(value), len(values))
    return type(value), tuple(value.shape), value.dtype, -id(value) if first is None else first
