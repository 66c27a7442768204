"""The plan, and its operations."""

import weakref
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from types import TracebackType
from typing import Any

from mpi4py import MPI

from . import _core, _options
from ._boxes import set_box
from ._call import Call
from ._errors import Error, collective_on_comm, handle_of, one_of, together
from ._formula import Formula
from ._fuse.fused import Fused
from ._handle import Handle, collective, collective_start, wait_for_compiled_calls
from ._libraries import Array, DType, Library, Shape, library_of
from ._reports import Report, StepTime, report_of
from ._space import Space

_LISTS = (list, tuple)
_FORWARD = _options.operation_of("forward")
_BACKWARD = _options.operation_of("backward")
_CONVOLVE = _options.operation_of("convolve")
_TRANSFORMS = (_FORWARD, _BACKWARD, _CONVOLVE)


class Plan:
    """A distributed FFT of a global array of two or three axes.

    A real `dtype` makes a real-to-complex plan, like `numpy.fft.rfftn`, and a complex one a complex plan. If none of
    the `transforms` is "dft", or `kind` is "r2r", real data stays real.

    Every option of dtfft is a keyword, such as `device="cuda"`, `batch=3` or `modes="2/3"`. A per-axis option is
    in NumPy's order, or one value for all axes. `normalize` is "backward" and `order` is "C" unless they are given.

    - `copy=False` makes it an error to pass an array that the plan would have to copy.
    - `boxes` gives this rank's own part of a space: `{"physical": (slice(0, 8), slice(None), slice(None))}`.
    - `like` is a plan whose process grid and boxes this one gets.
    - `stream` is the CUDA stream that the plan runs on. Each call waits for the array library's current stream, and
      that waits for the call, so any stream gives the same results.
    - `progress(task, done, total)` is called while the plan is measured.

    Making a plan and its operations are collective: all ranks call them, in the same order. A call that fails on one
    rank raises `Error` on all. While a plan is measured, Ctrl-C on any rank raises `KeyboardInterrupt` on all of them.

    An operation takes one field, or up to `batch` of them along a leading axis or in a list, and gives the same kind
    back. An array with other strides than those of `Space.empty` is copied.

    A forked process, such as a worker of `multiprocessing`, may use CPU plans of one rank, and may close any plan. A
    collective call on several ranks is an error there. If you call `os.fork` yourself, end the child with `os._exit`,
    since mpi4py would otherwise finalize its parent's MPI.
    """

    @collective_on_comm
    def __init__(
        self,
        comm: MPI.Comm,
        shape: Sequence[int],
        dtype: Any = "float64",
        *,
        kind: str | None = None,
        boxes: Mapping[str, Sequence[slice] | None] | None = None,
        like: "Plan | None" = None,
        stream: Any = None,
        copy: bool = True,
        progress: Callable[[str, int, int], object] | None = None,
        **options: Any,
    ) -> None:
        with together(comm):
            wait_for_compiled_calls()
            shape, dtype = _options.shape_of(shape), _options.dtype_of(dtype)
            copy = _options.flag_of(copy, "copy")
            given = _options.options_of(options, len(shape))
            plan_kind = _options.kind_of(dtype, kind, given)
            given.set_stream(_options.stream_of(stream))
            for name, box in (boxes or {}).items():
                set_box(given, one_of(_core.Space.__members__, name, "space"), box, shape, plan_kind)
            if like is not None:
                if not isinstance(like, Plan):
                    raise Error(f"like is {like!r}, but must be a plan.")
                given.set_like(like._handle.core)
            # The garbage collector cannot see into the library, and `progress` may refer to this plan.
            tell = None if progress is None else partial(progress)
            given.set_progress(None if tell is None else weakref.proxy(tell))
        core = _core.Plan(handle_of(comm), shape[::-1], plan_kind, _options.precision_of(dtype), given)
        self._handle: Handle = Handle(core, shape, dtype, plan_kind, stream, tell, copy)
        self._spoils_input = not self.option("preserve_input")
        self._pair_bytes = dtype.itemsize * (1 if dtype.kind == "c" else 2)

    def close(self) -> None:
        """Frees the plan. The arrays that its spaces made stay valid.

        Closing waits for no other rank, so it may be left to the garbage collector, even until MPI has ended.

        If you close a plan between `start` and `wait`, the operation is given up. The plan lets go of its arrays at
        once, unless it has sent messages. In that case it keeps them until those messages have ended, and lets go of
        them when you next make or close a plan.
        """
        self._handle.close()

    def __enter__(self) -> "Plan":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<pydtfft.Plan {self.kind} {self.shape} {self.dtype} on {self.device}>"

    def __reduce__(self) -> Any:
        raise TypeError("a pydtfft.Plan cannot be copied or pickled. Make another with like=plan.")

    @property
    def shape(self) -> Shape:
        """The lengths of the transforms."""
        return self._handle.shape

    @property
    def dtype(self) -> DType:
        """The type of the elements in physical space."""
        return self._handle.dtype

    @property
    def kind(self) -> str:
        """One of "c2c", "r2c" and "r2r"."""
        return self._handle.kind.name

    @property
    def device(self) -> str:
        """Either "cpu" or "cuda"."""
        return self._handle.device

    @property
    def gpu(self) -> int | None:
        """The number of the GPU that was current when the plan was made, and that has its arrays. None on the CPU."""
        return self._handle.gpu if self.device == "cuda" else None

    def option(self, key: str) -> Any:
        """The value of an option, with the defaults and the environment filled in."""
        return self._handle.option(key)

    @cached_property
    def physical(self) -> Space:
        """The input of `forward`."""
        return Space(self._handle, _core.Space.physical)

    @cached_property
    def spectral(self) -> Space:
        """The output of `forward`."""
        return Space(self._handle, _core.Space.spectral)

    @cached_property
    def multiplier(self) -> Space:
        """The multiplier of `convolve`: one field of spectral space, which is real with `multiplier="real"`."""
        return Space(self._handle, _core.Space.spectral, is_multiplier=True)

    @cached_property
    def x_pencil(self) -> Space:
        """Spectral elements, with all of the last axis on each rank."""
        return Space(self._handle, _core.Space.x_pencil)

    @cached_property
    def y_pencil(self) -> Space:
        """Spectral elements, with all of the last axis but one on each rank."""
        return Space(self._handle, _core.Space.y_pencil)

    @cached_property
    def z_pencil(self) -> Space:
        """Spectral elements, with all of the first of three axes on each rank."""
        return Space(self._handle, _core.Space.z_pencil)

    @cached_property
    def physical_x_pencil(self) -> Space:
        """As `x_pencil`, with the type and the global shape of physical space."""
        return Space(self._handle, _core.Space.physical_x_pencil)

    @cached_property
    def physical_y_pencil(self) -> Space:
        """As `y_pencil`, with the type and the global shape of physical space."""
        return Space(self._handle, _core.Space.physical_y_pencil)

    @cached_property
    def physical_z_pencil(self) -> Space:
        """As `z_pencil`, with the type and the global shape of physical space."""
        return Space(self._handle, _core.Space.physical_z_pencil)

    @collective
    def forward(self, u: Array, out: Array | None = None) -> Array:
        """Transforms from physical to spectral space."""
        return self._execute(_FORWARD, self.physical, self.spectral, u, out)

    @collective
    def backward(self, u_hat: Array, out: Array | None = None) -> Array:
        """Transforms from spectral to physical space."""
        return self._execute(_BACKWARD, self.spectral, self.physical, u_hat, out)

    @collective
    def convolve(self, multiplier: Array, u: Array, out: Array | None = None) -> Array:
        """Gives `backward(multiplier * forward(u))`, in fewer passes over memory."""
        return self._execute(_CONVOLVE, self.physical, self.physical, u, out, multiplier)

    @collective
    def transpose(self, source: Space | str, target: Space | str, u: Array, out: Array | None = None) -> Array:
        """Moves data between two spaces with the same global shape and type."""
        source, target = self._space(source), self._space(target)
        return self._execute(_options.transpose_of(source._id, target._id), source, target, u, out)

    @collective
    def halo(
        self,
        space: Space | str,
        u: Array,
        mode: str = "fill",
        sides: str | Sequence[str] | None = None,
        walls: bool = False,
    ) -> None:
        """Fills the ghost cells of `u` from their owners, or with `mode="add"` adds them to their owners.

        `u` includes its ghost cells, as `space.empty(ghosts=True)` does. `sides` names some of them, as in
        `("x", "z_low")`. With `walls`, the ghost cells beyond a side that is not periodic are passed on to the corners.
        """
        self._halo(space, u, mode, sides, walls).execute(self._handle.core)

    def fuse(self, function: Callable[..., Any]) -> Fused:
        """Makes one operation of a function that transforms fields and works on them point by point.

        The pointwise work is done within the transforms, and no field is stored that you do not ask for. Use it as a
        decorator. Without the decorator the function gives the same results, so test it that way. The class `Fused`
        says what the function may use, when it runs, and what is copied.
        """
        return Fused(self._handle, {"physical": self.physical, "spectral": self.spectral}, function)

    @collective
    def formula(self, text: str) -> Formula:
        """Compiles a text in the language of formulas, which is the same on all ranks. Collective."""
        return Formula(self._handle, {"physical": self.physical, "spectral": self.spectral}, text)

    @collective_start
    def start(self, operation: str, *arguments: Any, **keywords: Any) -> None:
        """Begins an operation, and waits for no other rank: `plan.start("forward", u, out=u_hat)`.

        The arguments are those of the method of that name. Until `wait`, the arrays belong to the plan, and it takes
        no other operation. A rank that refuses the call raises `Error` here, and the others from `wait` or `test`.
        """
        handle = self._handle
        call = self._builder(operation)(*arguments, **keywords)
        call.begin()
        handle.core.start(call.operation, call.arguments, call, (handle.lent_workspace, handle.lent_stream))

    def test(self) -> bool:
        """Takes the started operation as far as it gets without waiting, and says whether it is over."""
        try:
            is_over = self._handle.core.test()
        except Error:
            self._give_up_started()
            raise
        if is_over:
            self._handle.core.started.finish()
        return is_over

    def wait(self) -> Array:
        """Completes the started operation, and gives its result."""
        try:
            self._handle.core.wait()
        except Error:
            self._give_up_started()
            raise
        call, self._handle.core.started = self._handle.core.started, None
        call.finish()
        return call.result

    @collective
    def prepare(
        self,
        operation: str,
        *spaces: Space | str,
        fields: int | None = None,
        mode: str = "fill",
        sides: str | Sequence[str] | None = None,
        walls: bool = False,
    ) -> None:
        """Allocates and compiles for an operation now, and not at its first use: `plan.prepare("convolve")`.

        A transpose takes its two spaces, and a halo its space. `fields` is the length of the lists, or of the slices of
        a batch, that it will get.
        """
        with self._handle.together("prepare"):
            chosen = _options.operation_of(operation, [self._space(space)._id for space in spaces], mode)
            chosen_sides = _options.sides_of(sides, walls)
            fields = None if fields is None else _options.integer_of(fields, "fields")
        self._handle.core.prepare(chosen, fields, chosen_sides)

    @collective
    def profile(self, operation: str, *arguments: Any, **keywords: Any) -> list[StepTime]:
        """Runs an operation, given as for `start`, and gives the time of each of its steps on this rank."""
        call = self._builder(operation)(*arguments, **keywords)
        call.begin()
        steps = self._handle.core.profile(call.operation, call.arguments)
        call.finish()
        return [StepTime(*step) for step in steps]

    def report(self, operation: str = "forward", *spaces: Space | str, mode: str = "fill") -> Report:
        """What the plan chose, and this rank's steps in an operation, which is given as for `prepare`."""
        chosen = _options.operation_of(operation, [self._space(space)._id for space in spaces], mode)
        return report_of(self._handle.core.report(chosen))

    def describe(self) -> str:
        """The problem and the report of the forward transform, as text. Its sizes are x first."""
        return self._handle.core.describe()

    def synchronize(self) -> None:
        """Waits until JAX has made its calls, and the GPU has done the plan's work."""
        wait_for_compiled_calls()
        self._handle.core.synchronize()

    @property
    def workspace_bytes(self) -> int:
        """The workspace that this rank needs for the operations that are prepared."""
        return self._handle.core.workspace_bytes()

    @collective
    def set_workspace(self, memory: Array) -> None:
        """Lends a contiguous array of one axis to a plan that was made with `workspace="caller"`. Collective."""
        with self._handle.together("set_workspace"):
            library = library_of(memory.__class__)
            found = library.describe(memory, True)
            is_contiguous = memory.ndim == 1 and (len(memory) <= 1 or library.steps_of(memory) == (1,))
            if found is None or not is_contiguous or library.device_of(memory) != self._handle.place:
                raise Error(f"the workspace must be a contiguous, writable array of one axis on {self._handle.place}.")
            self.synchronize()
        self._handle.core.set_workspace(found[0], memory.nbytes)
        self._handle.lent_workspace = memory

    def _space(self, space: Space | str) -> Space:
        if not isinstance(space, Space):
            found: Space = getattr(self, one_of(_core.Space.__members__, space, "space").name)
            return found
        if space._handle is not self._handle:
            raise Error(f"that {space.name} space belongs to another plan.")
        return space

    def _builder(self, operation: str) -> Callable[..., Call]:
        builders: dict[str, Callable[..., Call]] = {
            "forward": self._forward,
            "backward": self._backward,
            "convolve": self._convolve,
            "transpose": self._transpose,
            "halo": self._halo,
        }
        return one_of(builders, operation, "kind of operation")

    def _execute(
        self, operation: _core.Operation, source: Space, target: Space, u: Array, out: Array, multiplier: Array = None
    ) -> Array:
        """The usual call needs no Call: its arrays are whole batches that need no copy, on the plan's stream."""
        handle, kind = self._handle, u.__class__
        has_multiplier = operation is _CONVOLVE
        is_one_kind = out.__class__ is kind and (not has_multiplier or multiplier.__class__ is kind)
        if is_one_kind and not self._spoils_input and not isinstance(u, _LISTS):
            library = library_of(kind)
            first = source._whole.address(library, u, False)
            result = target._whole.address(library, out, True)
            factors = self.multiplier._whole.address(library, multiplier, False) if has_multiplier else 0
            if (
                first is not None
                and result is not None
                and factors is not None
                and (handle.stream is None or self._is_ready_on_gpu(library, first, result))
            ):
                library.note_written(out)
                handle.core.execute(operation, _core.Arguments([first], [result], False, factors, None))
                return out
        return self._between(operation, source, target, u, out, multiplier).execute(handle.core)

    def _is_ready_on_gpu(self, library: Library, first: int, result: int) -> bool:
        handle = self._handle
        are_aligned = first % self._pair_bytes == 0 and result % self._pair_bytes == 0
        return are_aligned and library.current_stream(handle.gpu) == handle.stream

    def _give_up_started(self) -> None:
        call, self._handle.core.started = self._handle.core.started, None
        if call is not None:
            call.give_up()

    def _forward(self, u: Array, out: Array = None) -> Call:
        return self._between(_FORWARD, self.physical, self.spectral, u, out)

    def _backward(self, u_hat: Array, out: Array = None) -> Call:
        return self._between(_BACKWARD, self.spectral, self.physical, u_hat, out)

    def _convolve(self, multiplier: Array, u: Array, out: Array = None) -> Call:
        return self._between(_CONVOLVE, self.physical, self.physical, u, out, multiplier)

    def _transpose(self, source: Space | str, target: Space | str, u: Array, out: Array = None) -> Call:
        source, target = self._space(source), self._space(target)
        return self._between(_options.transpose_of(source._id, target._id), source, target, u, out)

    def _between(
        self,
        operation: _core.Operation,
        source: Space,
        target: Space,
        u: Array,
        out: Array,
        multiplier: Array = None,
        may_copy: bool = False,
    ) -> Call:
        """`may_copy` overrides `copy=False`, for arrays that the user did not make."""
        call = Call(self._handle)
        call.may_copy |= may_copy
        spoiled = self._spoils_input
        if isinstance(u, _LISTS):
            is_list = True
            inputs = [call.input(source, field, (), spoiled) for field in u]
            if out is None:
                out = [target._stacks[False, ()].allocate(library_of(field.__class__)) for field in u]
            elif not isinstance(out, _LISTS) or len(out) != len(u):
                raise Error(f"the input is a list of {len(u)} fields, so `out` must be one too.")
            outputs = [call.output(target, field, ()) for field in out]
        else:
            leading = source._leading_of(u, "input")
            is_list = source._batch > 1 and leading != source._leading  # The library takes a part of a batch as a list.
            inputs = (
                call.input_fields(source, u, leading, spoiled) if is_list else [call.input(source, u, leading, spoiled)]
            )
            if out is None:
                out = target._stacks[False, leading].allocate(library_of(u.__class__))
            outputs = call.output_fields(target, out, leading) if is_list else [call.output(target, out, leading)]
        if not call.may_copy and self._handle.gpu >= 0 and operation in _TRANSFORMS:
            self._check_pairs_are_aligned(inputs + outputs)
        factors = 0
        if operation is _CONVOLVE:
            factors = call.input(self.multiplier, multiplier, (), False, "multiplier")
        call.operation, call.result = operation, out
        call.arguments = _core.Arguments(inputs, outputs, is_list, factors, None)
        return call

    def _check_pairs_are_aligned(self, addresses: list[int]) -> None:
        """A GPU reads two real numbers at a time, so the library would copy a field that begins between two."""
        if any(address % self._pair_bytes for address in addresses):
            raise Error(
                f"a field would have to be copied, since a GPU needs it aligned to {self._pair_bytes} bytes. The plan"
                " has copy=False. Give fields with an odd number of elements as arrays of their own, or use copy=True."
            )

    def _halo(
        self,
        space: Space | str,
        u: Array,
        mode: str = "fill",
        sides: str | Sequence[str] | None = None,
        walls: bool = False,
    ) -> Call:
        call = Call(self._handle)
        space = self._space(space)
        if isinstance(u, _LISTS):
            is_list = True
            fields = [call.output(space, field, (), True) for field in u]
        else:
            leading = space._leading_of(u, "field")
            is_list = space._batch > 1 and leading != space._leading
            fields = call.output_fields(space, u, leading, True) if is_list else [call.output(space, u, leading, True)]
        call.operation, chosen_sides = _options.halo_of(space._id, str(mode), _options.side_names(sides), bool(walls))
        call.arguments, call.result = _core.Arguments([], fields, is_list, 0, chosen_sides), u
        return call
