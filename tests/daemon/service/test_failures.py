import pytest

from slidescout.errors import SlideScoutError
from slidescout.service.failures import failure_of

CODES_THAT_CLIENTS_KNOW = {"bad_request", "bad_image", "too_large", "busy", "internal"}


@pytest.mark.parametrize("kind", [SlideScoutError, *SlideScoutError.__subclasses__()])
def test_each_of_our_errors_keeps_its_message_under_a_code_that_clients_know(kind):
    failure = failure_of(kind("the cause"))
    assert failure.code in CODES_THAT_CLIENTS_KNOW
    assert failure.message == "the cause"


def test_the_text_of_any_other_error_stays_off_the_wire():
    failure = failure_of(KeyError("H-2701"))
    assert failure.code == "internal"
    assert "H-2701" not in failure.message
