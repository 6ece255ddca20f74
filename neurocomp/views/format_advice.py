"""Advice on the number format, as text."""

from neurocomp.engines.sizing.accuracy import Trial
from neurocomp.engines.sizing.advice import BankRange, Comparison
from neurocomp.hardware.formats import FLOAT_FORMATS, WIDEST_FIXED
from neurocomp.views.numbers import number
from neurocomp.views.terminal import counted, heading, sections, table

_MOST_BANKS = 40


def format_advice(advice: Comparison) -> str:
    return sections(
        f"{heading(f'Ranges in float64, and mishaps in {advice.examined.format}')}\n{_banks(advice.banks)}",
        f"{heading('Relative errors against float64')}\n{_trials(advice)}",
        heading(_verdict(advice)),
    )


def _banks(banks: list[BankRange]) -> str:
    # A branch point only copies another bank's values.
    telling = [bank for bank in banks if bank.kind != "branch" or bank.overflows]
    gravest = set(sorted(telling, key=lambda bank: (-bank.overflows, -bank.integer_bits))[:_MOST_BANKS])
    rows, previous = [], ""
    for bank in filter(gravest.__contains__, telling):
        ends = [number(end, 4) for end in (bank.low, bank.high)]
        smallest = "" if bank.smallest is None else number(bank.smallest, 2)
        counts = [f"{count:,}" if count else "" for count in (bank.integer_bits, bank.overflows, bank.underflows)]
        rows.append([bank.cycle.replace("_", "-") * (bank.cycle != previous), bank.bank, *ends, smallest, *counts])
        previous = bank.cycle
    header = ("cycle", "bank", "low", "high", "nearest 0", "needs M", "overflows", "underflows")
    text = table(rows, header, align="<<>>>>>>", indent=2)
    if hidden := len(telling) - len(rows):
        text += f"\n  and {counted(hidden, 'more bank')} that overflow less and need no more; the JSON has them all"
    return text


def _trials(advice: Comparison) -> str:
    """The floats, the formats that matter, and the best that was tried of the width below."""
    shown = [advice.narrowest, advice.safe, advice.examined]
    if advice.narrowest:
        below = (each for each in advice.trials if each.bits == advice.narrowest.bits - 1)
        shown.append(next((each for each in below if each.format not in FLOAT_FORMATS), None))
    parts = [part for part in ("outputs", "gradient", "back_back") if getattr(advice.examined, part) is not None]
    rows = [
        [
            each.format,
            each.bits,
            *(f"{getattr(each, part):.1e}" for part in parts),
            f"{each.overflows:,}",
            "meets it" if each.error <= advice.error else "",
        ]
        for each in advice.trials
        if each in shown or each.format in FLOAT_FORMATS
    ]
    header = ("format", "bits", *(part.replace("_", "-") for part in parts), "overflows", f"error {advice.error:g}")
    return table(rows, header, align="<>" + ">" * (len(parts) + 1), indent=2)


def _verdict(advice: Comparison) -> str:
    narrowest, safe, found = advice.narrowest, advice.safe, "" if advice.exhaustive else " found"
    if narrowest is None:
        verb = "meets" if advice.exhaustive else "was found to meet"
        return f"No fixed-point format of up to {WIDEST_FIXED} bits {verb} an error of {advice.error:g}."
    verdict = f"The narrowest fixed-point format{found} within an error of {advice.error:g} is {_named(narrowest)}"
    if not narrowest.overflows:
        return f"{verdict}."
    remedy = f"{_named(safe)} has none" if safe else "no format avoids them"
    return f"{verdict}, with {counted(narrowest.overflows, 'overflow')}; {remedy}."


def _named(trial: Trial) -> str:
    return f"{trial.format} ({counted(trial.bits, 'bit')})"
