import pytest

from cen_core.domain.errors import InputError
from cen_core.exchange.sync.pairing import KEY_SIZE, read_code, spell_code

KEY = bytes(range(100, 100 + KEY_SIZE))
CODE = spell_code(KEY)


@pytest.mark.parametrize(
    "typed", [CODE, CODE.lower(), f" {CODE.replace('-', ' ')}\r\n", CODE.replace("O", "0"), CODE.replace("-", "－")]
)
def test_a_code_is_read_as_people_type_it(typed):
    assert read_code(typed) == KEY


@pytest.mark.parametrize("typed", ["", "配对", CODE[:-1], CODE[:-6], CODE[1] + CODE[0] + CODE[2:], CODE + "-AAAAAAAA"])
def test_a_mistyped_code_is_refused(typed):
    with pytest.raises(InputError, match="mistyped"):
        read_code(typed)
