"""One operation as plain data, which JAX may keep in its caches without keeping the plan."""

from dataclasses import dataclass, replace

from .. import _core, _options
from .._adjoints import Halo
from .._errors import one_of
from .._form import Form
from .._libraries import Shape
from .._plan import Plan
from .._space import Space
from . import _order


@dataclass(frozen=True, repr=False)
class Call:
    """The operands and the result have the shapes of the forms, after the axes that `vmap` has added."""

    plan: int
    """The number under which XLA knows the plan."""
    kind: _core.OperationType
    spaces: tuple[_core.Space, _core.Space]
    leading: Shape
    """The axis of the fields, if the arrays have one."""
    source: Form
    target: Form
    multiplier: Form | None
    spoils_input: bool
    history: tuple[str, ...]
    """The user's call, and what JAX made of it. Ranks that differ in it would pair calls that do not match."""
    sides: str | tuple[str, ...] | None = None
    walls: bool = False
    refusal: str = ""
    """Why this rank cannot make the call."""

    def __repr__(self) -> str:
        return ", ".join(self.history)

    @property
    def operands(self) -> list[Form]:
        return [self.source] if self.multiplier is None else [self.source, self.multiplier]

    def then(self, step: str) -> "Call":
        return replace(self, history=(*self.history, step))


def is_halo(kind: _core.OperationType) -> bool:
    return kind in (_core.OperationType.halo_fill, _core.OperationType.halo_add)


def call_of(plan: Plan, name: str, source: Space, target: Space, leading: Shape) -> Call:
    kind = _core.OperationType[name]
    return Call(
        plan=_order.loan_of(plan).number,
        kind=kind,
        spaces=(source._id, target._id),
        leading=leading,
        source=source._stacks[is_halo(kind), leading],
        target=target._stacks[is_halo(kind), leading],
        multiplier=plan.multiplier._stacks[False, ()] if name == "convolve" else None,
        spoils_input=plan._spoils_input,
        history=(name,),
    )


def call_of_halo(plan: Plan, halo: Halo, leading: Shape) -> Call:
    name = one_of({"fill": "halo_fill", "add": "halo_add"}, halo.mode, "halo mode")
    _options.sides_of(halo.sides, halo.walls)  # This refuses a side that does not exist.
    return replace(call_of(plan, name, halo.space, halo.space, leading), sides=halo.sides, walls=halo.walls)


def mapped_shape(shape: Shape, form: Form) -> Shape:
    """The leading axes that `vmap` has added."""
    return shape[: len(shape) - len(form.shape)]
