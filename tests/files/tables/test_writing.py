import csv

import numpy as np

from neurocomp.files.tables.reading import read_table
from neurocomp.files.tables.writing import flat_columns, write_csv


def test_numbers_keep_their_bits(tmp_path):
    rows = np.random.default_rng(0).normal(size=(20, 2, 2)) * 1e-200
    write_csv(tmp_path / "t.csv", flat_columns("y", rows))
    assert np.array_equal(read_table(tmp_path / "t.csv").column("y[1][0]").numbers(), rows[:, 1, 0])


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    write_csv(tmp_path / "t.csv", {"=SUM(A1)": ["=1+1", "@a", "-5", '"', "a\\", "<b>", "a,b"]})
    with (tmp_path / "t.csv").open() as file:
        assert [cell for (cell,) in csv.reader(file)] == ["'=SUM(A1)", "'=1+1", "'@a", "-5", '"', "a\\", "<b>", "a,b"]
