"""Computed numbers, with whatever is proven about them."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._messages import warn


def fraction(text: str) -> Fraction:
    # Unlike int, Decimal reads any number of digits.
    numerator, _, denominator = text.partition("/")
    return Fraction(Decimal(numerator)) / Fraction(Decimal(denominator or 1))


def _as_float(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda own, other: operation(float(own), other)


def _comparing(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def compare(own: "Quantity", other: Any) -> Any:
        if isinstance(other, Quantity):
            are_exact = own.exact is not None and other.exact is not None
            other = other.exact if are_exact else other._number
        is_exact = own.exact is not None and isinstance(other, int | Fraction)
        return operation(own.exact if is_exact else own._number, other)

    return compare


@dataclass(frozen=True, repr=False, eq=False)
class Quantity:
    """A number with proven bounds. `float(q)` is its value, and arithmetic takes it as that.

    So do comparisons, except that an exact one is compared exactly with an int or a `Fraction`.

    Beyond the range of floats `value` is infinite or 0, while the bounds still hold and `decimal`
    has the number; `float(q)` then raises `OverflowError` where it is too large.
    """

    value: float
    decimal: Decimal
    #: Floats that the true value lies between, if the method proves any.
    lower: float | None = None
    upper: float | None = None
    #: The true value, from the exact method.
    exact: Fraction | None = None
    #: The true value modulo the prime that was given.
    mod: int | None = None
    #: Half the width of the 95% confidence interval of a simulation.
    margin: float | None = None

    @classmethod
    def _from_json(cls, json: dict[str, Any]) -> "Quantity":
        value, lower, upper = json["value"], json.get("lower"), json.get("upper")
        # The constructor of a frozen class takes as long as solving a small chain.
        own = object.__new__(cls)
        vars(own).update(
            value=float(value),
            decimal=Decimal(str(value)),
            # Only a number beyond the range of floats comes as text.
            lower=math.nextafter(float(lower), -math.inf) if isinstance(lower, str) else lower,
            upper=math.nextafter(float(upper), math.inf) if isinstance(upper, str) else upper,
            exact=fraction(json["exact"]) if "exact" in json else None,
            mod=int(json["mod"]) if "mod" in json else None,
            margin=json.get("margin"),
        )
        return own

    @property
    def _number(self) -> float | Decimal:
        """The value, as a Decimal only if no float holds it."""
        is_held = not self.decimal.is_finite() or Decimal(str(self.value)) == self.decimal
        return self.value if is_held else self.decimal

    def __bool__(self) -> bool:
        return bool(self._number)

    def __hash__(self) -> int:
        return hash(self._number)

    def __neg__(self) -> float:
        return -float(self)

    def __abs__(self) -> float:
        return abs(float(self))

    def __float__(self) -> float:
        if math.isinf(self.value) and self.decimal.is_finite():
            raise OverflowError(f"{self.decimal} is too large for a float; use .decimal")
        return self.value

    def __int__(self) -> int:
        return int(self._number)

    def __round__(self, digits: int | None = None) -> float:
        return round(float(self), digits)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        values = [one.value if isinstance(one, Quantity) else one for one in inputs]
        return getattr(ufunc, method)(*values, **keywords)

    __add__ = __radd__ = _as_float(operator.add)
    __mul__ = __rmul__ = _as_float(operator.mul)
    __sub__ = _as_float(operator.sub)
    __rsub__ = _as_float(lambda own, other: other - own)
    __truediv__ = _as_float(operator.truediv)
    __rtruediv__ = _as_float(lambda own, other: other / own)
    __floordiv__ = _as_float(operator.floordiv)
    __mod__ = _as_float(operator.mod)
    __pow__ = _as_float(operator.pow)
    __rpow__ = _as_float(lambda own, other: other**own)
    __eq__ = _comparing(operator.eq)
    __ne__ = _comparing(operator.ne)
    __lt__ = _comparing(operator.lt)
    __le__ = _comparing(operator.le)
    __gt__ = _comparing(operator.gt)
    __ge__ = _comparing(operator.ge)

    def __format__(self, spec: str) -> str:
        return format(self.decimal if self.decimal.is_nan() else self._number, spec)

    def __str__(self) -> str:
        return format(self)

    def __repr__(self) -> str:
        return f"Quantity({self}, lower={self.lower}, upper={self.upper})"


class Quantities(np.ndarray[Any, np.dtype[np.float64]]):
    """A read-only NumPy array of values, with arrays of their proven bounds.

    Indexing keeps the bounds, unless it picks one element. Arithmetic gives a plain array.
    """

    #: NaN where the method proves none.
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]
    #: An array of `Fraction`, from the exact method.
    exact: NDArray[np.object_] | None

    @classmethod
    def _new(cls, values: Any, lower: Any, upper: Any, exact: Any) -> "Quantities":
        array = np.asarray(values).view(cls)
        array.flags.writeable = False
        array.lower, array.upper, array.exact = lower, upper, exact
        return array

    @classmethod
    def _from_native(cls, doubles: bytes, exact: list[str | None]) -> "Quantities":
        values, lower, upper = np.frombuffer(doubles).reshape(3, -1)
        is_infinite = np.isinf(values)
        if np.isfinite([lower[is_infinite], upper[is_infinite]]).any():
            cause = "values that are finite but too large for a float are given as inf"
            warn([f"{cause}; solve() gives each as a decimal"], RuntimeWarning)
        fractions = np.full(len(values), None) if exact else None
        if fractions is not None:
            fractions[: len(exact)] = [text and fraction(text) for text in exact]
        return cls._new(values, lower, upper, fractions)

    def _each(self, change: Any) -> "Quantities":
        parts = (np.asarray(self), self.lower, self.upper, self.exact)
        return self._new(*(None if part is None else change(part) for part in parts))

    def __getitem__(self, key: Any) -> Any:
        values = np.asarray(self)[key]
        is_kept = np.ndim(values) > 0 and hasattr(self, "lower")
        return self._each(lambda part: part[key]) if is_kept else values

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]

    def __copy__(self) -> Any:
        return self._each(np.copy) if hasattr(self, "lower") else np.copy(self)

    def __deepcopy__(self, memo: object) -> Any:
        return self.__copy__()

    def __reduce__(self) -> Any:
        if not hasattr(self, "lower"):
            return np.asarray(self).__reduce__()
        return self._new, (np.asarray(self), self.lower, self.upper, self.exact)

    def __repr__(self) -> str:
        return repr(np.asarray(self))
