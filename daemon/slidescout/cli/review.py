"""The commands that go with the review page."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, prompt

from slidescout.cli.options import ConfigFile
from slidescout.cli.terminal import complain, progress_bar, reporting_errors
from slidescout.errors import BadSettings, missing_extra, printable

if TYPE_CHECKING:
    from slidescout.service.run import Page
    from slidescout.service.state import State


def open_page(state: "State") -> "Page":
    try:
        from slidescout.review.server import ReviewServer
    except ImportError:
        raise missing_extra("the review page", "review") from None
    return ReviewServer(state)


@reporting_errors
def approved(
    out: Annotated[Path, Option(help="The folder of training data. What is already in it stays.")],
    config: ConfigFile = None,
    folder: Annotated[Path | None, Option(help="Where the slides are kept, if the settings do not say.")] = None,
) -> None:
    """Write the slides that were approved in review as training data. The daemon may be running."""
    from slidescout.review.training_folder import TrainingFolder
    from slidescout.service.desk.shelf import Shelf
    from slidescout.settings.config import Config

    shelf = Shelf(Config.load(config, review={"folder": folder} if folder else {}))
    if not shelf.folder.is_dir():
        raise BadSettings(f"no slides are kept in {shelf.folder}: give the daemon's --config, or its review --folder")
    slide_ids = shelf.ids()
    with progress_bar("gathering", len(slide_ids)) as advance:
        fates = TrainingFolder(out).gather(shelf, slide_ids, advance)
    print(
        f"{printable(out)}: {fates['written']} written, {fates['unchanged']} unchanged, {fates['withdrawn']} withdrawn"
    )
    if fates["repeated"]:
        print(f"{fates['repeated']} left out: the same pictures were approved again later")
    if fates["hidden"]:
        print(f"{fates['hidden']} left out: their labels could not be placed, so their glass was not kept")
    if fates["unreadable"]:
        complain(f"{fates['unreadable']} of the kept slides could not be read")
        raise Exit(1)


@reporting_errors
def operator(
    file: Annotated[Path, Argument(help="The file to name as review.operators.")],
    name: Annotated[str, Argument(help="The name to log in with. Decisions record it.")],
    remove: Annotated[bool, Option("--remove", help="Remove this operator.")] = False,
) -> None:
    """Let a person log in to the review page, or change their password. It asks for the password."""
    try:
        from slidescout.review.operators import remove_operator, set_password
    except ImportError:
        raise missing_extra("a login", "review") from None

    if remove:
        remove_operator(file, name)
    else:
        set_password(file, name, prompt("Password", hide_input=True, confirmation_prompt=True))
    print(f"{printable(name)} {'can no longer' if remove else 'can now'} log in")
