"""The command line: `python -m colstash bench FILE`."""

import argparse
import codecs
import io
import json
import signal
import sys
from pathlib import Path

from colstash import Error, __version__
from colstash._bench.files import read_file
from colstash._bench.measure import measure
from colstash._bench.report import as_text
from colstash._files.reading import TextOptions, UnreadableFileError


def _encoding(name: str) -> str:
    try:
        b"a".decode(name, errors="ignore")
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name!r} is no known text encoding") from None
    return codecs.lookup(name).name


def _delimiter(text: str) -> str:
    character = "\t" if text in ("tab", "\\t") else text
    if len(character) != 1 or character in '\r\n"':
        raise argparse.ArgumentTypeError("give one character, or 'tab'")
    return character


def _lines(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("give a number of lines")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    # An abbreviation that works today would stop working once a flag is added.
    parser = argparse.ArgumentParser(prog="python -m colstash", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"colstash {__version__}")
    summary = "persist a file, check that it reads back equal, and report size and speed"
    bench = parser.add_subparsers(required=True, dest="command").add_parser(
        "bench",
        allow_abbrev=False,
        help=summary,
        description=summary.capitalize() + ".",
        epilog="Exit status: 0 for success, 1 for bad or damaged data, 2 for bad usage.",
    )
    bench.add_argument("file", metavar="FILE", help="Parquet, Arrow, CSV or JSON Lines")
    bench.add_argument("--save", metavar="DIR", help="also save the dataset there")
    bench.add_argument("--json", action="store_true", help="print the report as JSON")
    text = bench.add_argument_group("for a CSV file that is ambiguous, or is taken wrongly")
    text.add_argument(
        "--encoding", type=_encoding, default="utf-8", help="such as windows-1252 or utf-16"
    )
    text.add_argument("--delimiter", type=_delimiter, help="one character, or 'tab'")
    text.add_argument(
        "--quote", choices=['"', "'", ""], default='"', metavar="Q", help="\", ' or ''"
    )
    text.add_argument("--skip", type=_lines, metavar="N", help="lines above the table")
    text.add_argument("--header", choices=["yes", "no"], help="whether a row names the columns")
    text.add_argument("--decimal", choices=["point", "comma"], help="the decimal mark")
    text.add_argument("--dates", choices=["day-first", "month-first"], help="as in 01/02/2024")
    return parser


def main(argv: list[str] | None = None) -> int:
    """Runs the command, and returns its exit status."""
    arguments = _parser().parse_args(argv)
    options = TextOptions(
        encoding=arguments.encoding,
        delimiter=arguments.delimiter,
        quote=arguments.quote,
        skip=arguments.skip,
        header={"yes": True, "no": False}.get(arguments.header),
        decimal={"point": ".", "comma": ","}.get(arguments.decimal),
        day_first={"day-first": True, "month-first": False}.get(arguments.dates),
    )
    try:
        reading = read_file(Path(arguments.file), options)
    except UnreadableFileError as error:
        return _fail(f"cannot read {arguments.file}: {error}")
    try:
        report = measure(arguments.file, reading, arguments.save)
    except Error as error:
        return _fail(f"{arguments.file}: {error}")
    print(json.dumps(report, indent=2) if arguments.json else as_text(report))
    return 0


def _fail(message: str) -> int:
    printable = "".join(each if each.isprintable() else repr(each)[1:-1] for each in message)
    print(f"colstash: {printable}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
