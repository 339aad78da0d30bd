"""Comparing ratios exactly: a profit times a weight does not fit into 64 bits."""

from typing import Any

from llvmlite import ir
from numba import boolean, int64
from numba.extending import intrinsic

from l2o_envs.core.jit import inline


@intrinsic  # type: ignore[untyped-decorator]
def _wide_comparison(typing_context: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, factors: Any) -> Any:
        a, b, c, d = (builder.sext(factor, ir.IntType(128)) for factor in factors)
        return builder.icmp_signed(">=", builder.mul(a, b), builder.mul(c, d))

    return boolean(int64, int64, int64, int64), generate


@inline
def at_least(a: int, b: int, c: int, d: int) -> bool:
    """Whether ``a * b >= c * d``."""
    return bool(_wide_comparison(a, b, c, d))
