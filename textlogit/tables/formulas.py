"""Cells of CSV and TSV that a spreadsheet would run as formulas."""

import pyarrow as pa
import pyarrow.compute as pc

from textlogit.arrays.arrow import EMPTY, Column, strings
from textlogit.tables.cells import NUMBER, text_column

[_APOSTROPHE] = strings(["'"])
_FORMULA_START = r"[=+\-@\t\r]"


def escaped(cells: Column) -> Column:
    """Put an apostrophe before each such cell. The cells are text, and none is null."""
    if (is_formula := _formulas(cells)) is None:
        return cells
    return pc.binary_join_element_wise(pc.if_else(is_formula, _APOSTROPHE, EMPTY), cells, EMPTY)


def unescaped(cells: Column) -> Column:
    return pc.replace_substring_regex(cells, f"^'({_FORMULA_START})", r"\1")


def has_formulas(table: pa.Table) -> bool:
    return any(_formulas(text_column(column)) is not None for column in table.columns)


def _formulas(cells: Column) -> Column | None:
    """Return whether each cell is one, or None if none is."""
    if not pc.any(risky := pc.match_substring_regex(cells, f"^{_FORMULA_START}")).as_py():
        return None
    is_formula = pc.and_not(risky, pc.match_substring_regex(cells, f"^{NUMBER}%?$"))
    return is_formula if pc.any(is_formula).as_py() else None
