"""Whom the page's server answers."""

import re
import socket
import sys
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from helpers import ROOT, run
from reviewing import SAFE, fetch, paths_of, preview, reviewing, sent, skip
from slidescout import Client
from slidescout.data.reasons import ReasonCode
from slidescout.errors import BadSettings
from slidescout.review.address import Address
from slidescout.review.wording import WORDS
from slidescout.settings.review import ReviewSettings
from slidescout_sim.review_demo import page_of

STATIC = ROOT / "daemon/slidescout/review/static"


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with reviewing(tmp_path_factory.mktemp("page")) as running:
        yield running


@pytest.fixture(scope="module")
def slide(daemon):
    with Client(daemon.endpoint) as client:
        return sent(client, 0).slide


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_another_site_or_name_gets_nothing_and_changes_nothing(daemon, slide, headers):
    answers = [fetch(daemon, path, headers=headers) for path in ("/", *paths_of(slide))]
    assert {answer.status for answer in (*answers, skip(daemon, slide, headers))} == {403}


def test_a_link_from_another_site_opens_the_page_but_a_frame_does_not(daemon):
    def status(destination):
        return fetch(daemon, "/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": destination}).status

    assert (status("document"), status("iframe")) == (200, 403)


def test_a_forms_plain_text_is_no_request(daemon, slide):
    assert skip(daemon, slide, {"Content-Type": "text/plain"}).status == 400


def test_a_browser_is_told_to_keep_no_slide(daemon, slide):
    answers = [fetch(daemon, path) for path in paths_of(slide)]
    assert {(answer.status, answer.headers["Cache-Control"]) for answer in answers} == {(200, "no-store")}


def test_the_page_may_load_nothing_from_outside_and_names_nothing_there(daemon):
    own_files = [path for path in STATIC.rglob("*.*") if path.parent.name != "leaflet"]
    addresses = {url for path in own_files for url in re.findall(r"https?://[^\"' ]+", path.read_text())}
    assert addresses == {"http://www.w3.org/2000/svg"}
    assert fetch(daemon, "/").headers["Content-Security-Policy"].startswith("default-src 'self';")


def test_browsers_that_stall_on_every_thread_delay_no_plan(daemon):
    page = urlsplit(page_of(daemon))
    with ExitStack() as stack, Client(daemon.endpoint, timeout=5, retries=0) as client:
        for _ in range(20):
            stack.enter_context(socket.create_connection((page.hostname, page.port))).sendall(b"GET / HT")
        assert client.review(client.plan(preview(1))).slide.state == "waiting"


def test_every_reason_for_a_look_has_plain_words():
    assert [code for code in ReasonCode if code.verdict != "ok" and code not in WORDS] == []


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"bind": "0.0.0.0:5600"}, "needs a login and TLS"),
        ({"bind": "scanner.example:5600", "operators": "o.json"}, "needs a login and TLS"),
        ({"bind": "[::]:5600", "certificate": "c.pem", "private_key": "k.pem"}, "needs a login and TLS"),
        ({"bind": "0.0.0.0:5600", **SAFE}, "review.hosts"),
        ({"bind": "127.0.0.1:5600", "certificate": "c.pem"}, "needs both"),
        ({"bind": "5600"}, "should look like"),
        ({"bind": "http://127.0.0.1:5600"}, "should look like"),
        ({"bind": "127.0.0.1:99999"}, "should look like"),
    ],
)
def test_an_address_that_is_unsafe_or_mistyped_is_refused(settings, cause):
    with pytest.raises(BadSettings, match=cause):
        Address.of(ReviewSettings(**settings))


def test_beyond_loopback_the_page_answers_only_to_its_listed_names():
    address = Address.of(ReviewSettings(bind="0.0.0.0:5600", hosts=["Scanner.example"], **SAFE))
    assert [address.is_named_by(host) for host in ("scanner.example:5600", "localhost:5600")] == [True, False]


def test_a_port_that_is_taken_is_one_line_of_error(daemon, tmp_path):
    taken = urlsplit(page_of(daemon)).netloc
    done = run("slidescout", "serve", "--bind", "tcp://127.0.0.1:*", "--review", taken, check=False, cwd=tmp_path)
    assert done.returncode == 2 and f"cannot serve the review page at {taken}" in done.stderr


def test_the_page_without_its_extra_says_what_to_install(tmp_path):
    arguments = ["serve", "--bind", "tcp://127.0.0.1:*", "--review", "127.0.0.1:0"]
    code = f"import sys; sys.modules['flask'] = None; from slidescout.cli import app; app({arguments})"
    assert "[review]" in run(sys.executable, "-c", code, check=False, cwd=tmp_path).stderr
