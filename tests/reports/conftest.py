import csv
import json

import pytest
from click.testing import CliRunner

from edge.commands import main
from edge.reports import database
from edge.reports.ledger import Ledger
from edge.reports.timeline import put_span


class Office:
    """A database that is fed without a broker, and the reports made of it."""

    def __init__(self, folder):
        self.path, self.table, self.page = folder / "fleet.db", folder / "report.csv", folder / "report.html"

    def hear(self, *batches, listening=()):
        """Each batch is the collector's time and some messages."""
        with database.writing(self.path) as db, db:
            ledger = Ledger(db)
            for now_s, messages in batches:
                for topic, payload in messages:
                    ledger.hear(
                        topic, payload if isinstance(payload, bytes) else json.dumps(payload).encode(), False, now_s
                    )
            ledger.save(now_s)
            for from_s, until_s in listening:
                put_span(db, database.COLLECTOR, "", "", from_s, until_s, until_s)

    def run(self, *options):
        return CliRunner().invoke(main, ["report", *map(str, [self.path, *options])], catch_exceptions=False)

    def rows(self, *options):
        result = self.run("--csv", self.table, "--html", self.page, *options)
        assert result.exit_code == 0, result.output
        return list(csv.DictReader(self.table.read_text().splitlines()))


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path)
