import csv
import io
import random
import tracemalloc

import numpy as np
import pytest

from neurocomp import limits
from neurocomp.errors import DataError, LimitError
from neurocomp.files.tables.reading import as_table, read_table
from tests import needs

CLEAN = "a,b,c\n1.5,2,-3\n1200.25,0.5,6\n7,8,0.009\n"
ROWS = {"a": [1.5, 1200.25, 7], "b": [2, 0.5, 8], "c": [-3, 6, 0.009]}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def contents(text):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return {column.header: cells_of(column) for column in read_table(tmp_path / "t.csv").columns}

    return contents


def cells_of(column):
    if column.is_numeric:
        return column.numbers().tolist()
    return [column.labels()[code] for code in column.codes(column.labels())]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("6\n", "6\n,,\n  \n") + '"","",""\n',
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        "# " + CLEAN.replace(",", " "),
        CLEAN.replace("-", "−"),
        CLEAN.replace("0.009", "9D-3"),
        CLEAN.replace("1200.25", '"1,200.25"'),
        "Results, second try\n\n" + CLEAN,
        "Results\n" + CLEAN,
        "Results,,\n" + CLEAN,
        "sep=;\n" + GERMAN,
        GERMAN.replace("1200", "1.200"),
        GERMAN.replace("1200", "1\xa0200"),
        "\ufeffMessung 3;;\r\n;;\r\n" + GERMAN.replace("\n", "\r\n;;\r\n"),
        ",a,b,c\n0,1.5,2,-3\n1,1200.25,0.5,6\n2,7,8,0.009\n",
    ],
)
def test_a_table_as_people_save_it_equals_the_clean_one(read, text):
    assert read(text) == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.5", ""), r"row 2 \(line 3\), column 'b': the cell is empty"),
        ("Title\n\n" + CLEAN.replace("\n7,8", "\n\n7,n/a"), r"row 3 \(line 7\), column 'b': 'n/a' marks a missing"),
        (CLEAN.replace("1.5", "abc"), r"row 1 \(line 2\), column 'a': 'abc' is not a number"),
        (CLEAN.replace("1.5", "inf"), "row 1 .* not a finite number"),
        (CLEAN.replace("1.5", "1.5 kg"), "no unit"),
        (CLEAN + "1,2", r"row 4 \(line 5\) has 2 cells"),
        (CLEAN + "1,2,3,4\n1,2,3\n1,2,3\n", r"row 4 \(line 5\) has 4 cells"),
        (CLEAN + '1,2,"3', "quotation mark"),
        (CLEAN.replace("c\n", "c\nm,s,kg\n"), "both look like the header"),
        ("a\tb\n1,500\t2\n2,500\t3\n", "may be 1.500 or 1500"),
        ("a;b\n1,5;2\n2.5;3\n", "another decimal mark"),
        ("a,a\n1,2\n", "two columns named 'a'"),
        ("a,b\n1,Setosa\n2,setosa\n3,rose\n", "Use one spelling"),
        ("a,b,c\n", "no rows"),
        (" \n", "is empty"),
        (b"PK\x03\x04" + bytes(range(256)) * 4, "not a text file"),
    ],
)
def test_a_faulty_table_names_the_cause_and_the_place(read, text, message):
    with pytest.raises(DataError, match=message):
        read(text)


def test_words_and_answers(read):
    text = 'town,wet,n\n"Zürich, ZH",Yes,1\n"Zu\u0308rich, ZH ",no,2\n"São\nPaulo",YES,3\n'
    assert read(text) == {"town": ["Zürich, ZH", "Zürich, ZH", "São Paulo"], "wet": [1, 0, 1], "n": [1, 2, 3]}


def test_a_table_saved_by_excel_in_a_western_code_page(read):
    text = "Größe;Qualität\n" + "1,5;mäßig\n2,5;schön\n" * 3
    assert read(text.encode("cp1252")) == {"Größe": [1.5, 2.5] * 3, "Qualität": ["mäßig", "schön"] * 3}


def test_with_no_header_the_first_line_is_a_row(read):
    assert read("1,2,rose\n3,4,iris\n") == {"column 1": [1, 3], "column 2": [2, 4], "column 3": ["rose", "iris"]}
    assert read("1\n2\n") == {"column 1": [1, 2]}


def test_a_row_may_begin_with_a_hash(read):
    assert read("colour n\n#f00 1\nred 2\nblue 3\n") == {"colour": ["#f00", "red", "blue"], "n": [1, 2, 3]}
    assert read("colour,n\n#f00,1\n#0f0,2\n") == {"colour": ["#f00", "#0f0"], "n": [1, 2]}


def random_table(rng):
    """The text of a table in some dialect, and its columns."""
    rows, separator = rng.choice([1, 2, 3, 8, 70, 700]), rng.choice(",;\t ")
    makers = [lambda: rng.randrange(-9, 99), lambda: round(rng.gauss(0, 50), 2), lambda: rng.random() * 1e-7]
    makers = [
        rng.choice(makers),
        *rng.choices([*makers, lambda: rng.choice(["red", "pale blue"])], k=rng.randrange(1, 5)),
    ]
    rng.shuffle(makers)
    has_header = rows == 1 or rng.random() < 0.8
    columns = {
        f"{'v' if has_header else 'column '}{n}": [make() for _ in range(rows)] for n, make in enumerate(makers, 1)
    }
    mark = rng.choice(".,") if separator == ";" else "."
    text = io.StringIO()
    text.write(
        rng.choice(
            ["", "", "Measurements\n\n", "# by the second lab, in May\n", "Run 7; 12 samples\nIt's 5\" long.\n\n"]
        )
    )
    writer = csv.writer(text, delimiter=separator, quoting=rng.choice([csv.QUOTE_MINIMAL] * 3 + [csv.QUOTE_ALL]))
    writer.writerows([columns] * has_header)
    for row in zip(*columns.values(), strict=True):
        writer.writerows([[str(cell).replace(".", mark) for cell in row]] + [[]] * (rng.random() < 0.1))
    return text.getvalue(), columns


def test_random_dialects_are_read_rightly(read):
    for seed in range(400):
        text, columns = random_table(random.Random(seed))
        assert read(text) == columns, (seed, text[:300])


def test_a_damaged_row_is_never_dropped_in_silence(read):
    rng = random.Random(0)
    for _ in range(300):
        rows = [[str(rng.randrange(99)) for _ in range(3)] for _ in range(rng.choice([3, 8, 60]))]
        row, place = rng.choice([rows[0], rows[-1], rng.choice(rows)]), rng.randrange(3)
        row[place : place + 1] = rng.choice([[], [""], ["?"], ["oops"], ["1", "2"], ['"4']])
        separator = rng.choice(",;\t ")
        with pytest.raises(DataError):
            read("\n".join(map(separator.join, [["a", "b", "c"], *rows])))


def test_every_nist_file_starts_where_it_says_and_keeps_its_bits():
    for path in needs.shared("data/nist").glob("*.dat"):
        table = read_table(path)
        assert table.headers == (("y", "x1", "x2") if path.stem == "Nelson" else ("y", "x"))
        assert np.array_equal([column.numbers() for column in table.columns], np.loadtxt(path, skiprows=60).T)


def test_a_long_table_takes_little_more_memory_than_its_file_and_its_numbers(tmp_path):
    rows = np.random.default_rng(0).normal(size=(50_000, 4))
    np.savetxt(tmp_path / "long.csv", rows, delimiter=",")
    read_table(tmp_path / "long.csv")
    tracemalloc.start()
    table = read_table(tmp_path / "long.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(table.columns[3].numbers(), rows[:, 3])
    assert peak < 2.5 * (tmp_path / "long.csv").stat().st_size + rows.nbytes


def test_an_endless_file_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "TABLE_BYTES", 1000)
    with pytest.raises(LimitError):
        read_table("/dev/zero")


def test_columns_from_python():
    assert [cells_of(column) for column in as_table({"a": [True, False], "b": ["u", "v"]}).columns] == [
        [1, 0],
        ["u", "v"],
    ]
    with pytest.raises(DataError, match="row 2, column 'a'"):
        as_table({"a": [1, None]}).columns[0].numbers()
    with pytest.raises(DataError, match="'b' has 1 rows"):
        as_table({"a": [1, 2], "b": [1]})
