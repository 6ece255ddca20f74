"""``neurocomp examples``"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from neurocomp.api.loading import Example, examples
from neurocomp.cli import DONE, options
from neurocomp.cli.output import emit
from neurocomp.errors import DataError, OptionError, suggestion
from neurocomp.files.atomic import replacing
from neurocomp.views.terminal import safe, sections, table


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="print these examples, or copy them with -o")
    options.add(parser, "json", output={"help": "copy into this folder or, for one example, to this .circuit file"})


def execute(args: Namespace) -> int:
    shipped = examples()
    names = [name.removesuffix(".circuit") for name in args.names]
    for name in names:
        if name not in shipped:
            raise OptionError(f"There is no example '{name}'.{suggestion(name, shipped)}")
    chosen = [shipped[name] for name in dict.fromkeys(names or shipped)]
    if args.output is not None:
        paths = _copy(chosen, Path(args.output))
        emit(args, lambda: {"paths": paths}, lambda: "\n".join(f"Wrote {safe(path)}." for path in paths))
    else:
        emit(args, lambda: {"examples": chosen}, lambda: _texts(chosen) if names else _listing(chosen))
    return DONE


def _texts(chosen: list[Example]) -> str:
    return sections(*(example.text.rstrip("\n") for example in chosen))


def _listing(chosen: list[Example]) -> str:
    return sections(
        table((example.name, example.summary) for example in chosen),
        "Run one with 'neurocomp run NAME', read it with 'neurocomp examples NAME', and copy it by adding '-o .'",
    )


def _copy(chosen: list[Example], destination: Path) -> list[Path]:
    is_file = destination.suffix == ".circuit"
    if is_file and len(chosen) > 1:
        raise OptionError(f"'{destination}' can hold one example. Name one, or give -o a folder.")
    texts = {destination if is_file else destination / f"{each.name}.circuit": each.text.encode() for each in chosen}
    for path, text in texts.items():
        if path.is_file() and path.read_bytes() != text:
            raise DataError(f"'{path}' exists and differs from the example, so nothing was copied. Move it first.")
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(text)
    return list(texts)
