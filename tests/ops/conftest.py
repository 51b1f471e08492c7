import contextlib

import pytest

from mnemoface_ops import stock_ops, uses_custom_ops


@pytest.fixture(params=["compiled", "stock"])
def either(request):
    with stock_ops() if request.param == "stock" else contextlib.nullcontext():
        assert uses_custom_ops() == (request.param == "compiled")
        yield
