import json
import signal
import subprocess
from urllib.error import URLError
from urllib.request import urlopen

import pytest

from helpers import BIN, wait_for


def test_one_command_serves_the_page_with_simulated_slides_until_it_is_stopped(tmp_path):
    command = [BIN / "slidescout-sim", "review", "--out", tmp_path, "--bind", "127.0.0.1:0", "--slides", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            url = demo.stdout.readline().split()[1]

            def interfaces():
                with urlopen(f"{url}api/slides") as response:
                    return {slide["interface"] for slide in json.load(response)["slides"]}

            wait_for(lambda: interfaces() == {"socket", "folder"})
        finally:
            demo.send_signal(signal.SIGTERM)
            demo.communicate()
    with pytest.raises(URLError):
        urlopen(url)
