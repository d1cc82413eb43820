from daemons import Watching
from helpers import run, wait_for


def dates_of_plans(running):
    return {path.name: path.stat().st_mtime_ns for path in running.out.glob("*.plan.json")}


def test_after_kill_9_the_rest_is_finished_and_nothing_is_redone(tmp_path):
    running = Watching(tmp_path)
    for seed in range(150):
        running.put(f"{seed}.png", seed)
    finished = {}
    for least in (10, 40, 80):
        with running:
            wait_for(lambda least=least: len(dates_of_plans(running)) >= least)
        finished = dates_of_plans(running) | finished
    with running:
        for seed in range(150):
            running.expect(f"{seed}.png", seed)
    assert finished.items() <= dates_of_plans(running).items()
    assert not list(running.out.glob(".slidescout-partial*"))


def test_two_daemons_cannot_share_an_output_folder(tmp_path):
    with Watching(tmp_path) as running:
        done = run("slidescout", "serve", "--config", running.config, "--bind", "tcp://127.0.0.1:*", check=False)
    assert "another daemon" in done.stderr
