"""The page with a login and TLS."""

import json
import ssl

import pytest
import trustme

from helpers import run, wait_for
from reviewing import SAFE, fetch, paths_of, reviewing, sent, skip
from slidescout import Client
from slidescout.errors import BadRequest
from slidescout.review.operators import remove_operator, set_password

PASSWORD = "correct horse"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("login")


@pytest.fixture(scope="module")
def tls(folder):
    authority = trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(folder / SAFE["certificate"])
    issued.private_key_pem.write_to_path(folder / SAFE["private_key"])
    context = ssl.create_default_context()
    authority.configure_trust(context)
    return context


@pytest.fixture(scope="module")
def daemon(folder, tls):
    typed = f"{PASSWORD}\n{PASSWORD}\n"
    run("slidescout", "operator", folder / SAFE["operators"], "Bench 1", input=typed, start_new_session=True)
    with reviewing(folder, review={"bind": "127.0.0.1:0", **SAFE}) as running:
        yield running


@pytest.fixture(scope="module")
def slide(daemon):
    with Client(daemon.endpoint) as client:
        return sent(client, 0).slide


def cookie_of(daemon, tls, name="Bench 1"):
    def log_in():
        return fetch(daemon, "/api/session", {"name": name, "password": PASSWORD}, tls=tls).headers["Set-Cookie"]

    return {"Cookie": wait_for(log_in).partition(";")[0]}


def test_no_slide_is_shown_or_changed_before_a_login(daemon, slide, tls):
    answers = [fetch(daemon, path, tls=tls) for path in paths_of(slide)]
    assert {answer.status for answer in (*answers, skip(daemon, slide, tls=tls))} == {401}


def test_a_wrong_password_is_refused(daemon, tls):
    answer = fetch(daemon, "/api/session", {"name": "Bench 1", "password": "wrong horse"}, tls=tls)
    assert (answer.status, answer.headers["Set-Cookie"]) == (401, None)


def test_a_decision_records_who_logged_in_even_before_a_restart(daemon, slide, tls):
    cookie = cookie_of(daemon, tls)
    daemon.crash_and_restart()
    assert json.loads(skip(daemon, slide, cookie, tls).content)["slide"]["decision"]["by"] == "Bench 1"


def test_removing_an_operator_ends_their_login(daemon, folder, tls):
    set_password(folder / SAFE["operators"], "Bench 2", PASSWORD)
    cookie = cookie_of(daemon, tls, "Bench 2")
    before = fetch(daemon, "/api/slides", headers=cookie, tls=tls).status
    remove_operator(folder / SAFE["operators"], "Bench 2")
    assert (before, fetch(daemon, "/api/slides", headers=cookie, tls=tls).status) == (200, 401)


def test_the_file_holds_no_password_and_is_its_owners_alone(daemon, folder):
    path = folder / SAFE["operators"]
    assert PASSWORD not in path.read_text() and path.stat().st_mode & 0o077 == 0


def test_a_short_password_is_refused(folder):
    with pytest.raises(BadRequest, match="at least 8"):
        set_password(folder / "other.json", "Bench 1", "horse")


def test_the_key_that_signs_the_logins_is_its_owners_alone(daemon):
    (key,) = daemon.out.glob("*/session.key")
    assert key.stat().st_mode & 0o077 == 0
