"""A slip of the hand must not replace a trip's events, or any other data, with a report."""

from pathlib import Path

from edge.errors import InputError


def check_output(output: Path, inputs: list[Path]) -> None:
    if output.is_dir():
        raise InputError(f"{output}: is a folder; name the page, such as {output / 'a.html'}")
    if output.is_file():
        is_page = output.suffix.lower() in (".html", ".htm")
        is_input = any(path.exists() and output.samefile(path) for path in inputs)
        if is_input or (not is_page and output.stat().st_size > 0):
            raise InputError(f"{output}: exists and is not a web page; choose another name")
