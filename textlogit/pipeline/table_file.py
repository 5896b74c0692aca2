"""data/pipeline/table.parquet: the table as it was read, with every column, and the roles of its columns."""

import json
from dataclasses import asdict

import pyarrow.parquet as pq

from textlogit.data.roles import Roles
from textlogit.data.source import SourceTable
from textlogit.files import replacing
from textlogit.settings.schema import convert

_PATH = "data/pipeline/table.parquet"


def write_table(source: SourceTable) -> None:
    about: dict[str, object] = {"roles": asdict(source.roles), "name": source.name}
    about |= {"own_rows": source.own_rows, "validation_rows": source.validation_rows}
    with replacing(_PATH) as partial:
        pq.write_table(
            source.table.replace_schema_metadata({"textlogit": json.dumps(about)}), partial, compression="zstd"
        )


def read_table() -> SourceTable:
    with pq.ParquetFile(_PATH) as file:
        table = file.read()
    about = json.loads(table.schema.metadata[b"textlogit"])
    return SourceTable(table.replace_schema_metadata(), convert("roles", about.pop("roles"), Roles), **about)
