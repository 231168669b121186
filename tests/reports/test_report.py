import json
import sqlite3
from datetime import datetime

import numpy as np
import pytest

from edge.reports import database
from edge.reports.figures import Samples
from edge.reports.table import as_text
from tests.reports.fleet import SimulatedUnit
from tests.setup.browsing import chromium

NOON_S = datetime.fromisoformat("2027-01-04T12:00:00+00:00").timestamp()


def beats(unit, from_s, until_s, *faults, ahead_s=0.0, **crossing_faults):
    return [
        (NOON_S + t, unit.heartbeats(NOON_S + t + ahead_s, *faults, **crossing_faults)) for t in range(from_s, until_s)
    ]


def cells(rows, *columns):
    return [[row[column] for column in columns] for row in rows]


def test_a_quarter_worked_by_hand(office):
    unit = SimulatedUnit("high-street", ["north"], time_zone="Asia/Kathmandu")
    people = [
        *unit.person(NOON_S, waited_s=0.0, from_kerb=0, against_signal=True),
        *unit.person(NOON_S, waited_s=10.0, from_kerb=0),
        *unit.person(NOON_S, waited_s=30.0, from_kerb=2, kind="rider"),
        *unit.person(NOON_S, waited_s=None, from_kerb=None, against_signal=None),
        *unit.person(NOON_S, waited_s=None, from_kerb=1, reason="turned_back"),
        unit.event("intent_cancelled", NOON_S, crossing="north", waited_s=99.0),
    ]
    office.hear(*beats(unit, 0, 900), (NOON_S, people + people))
    (row,) = office.rows("--time-zone", "America/Lima")
    assert " ".join(f"{column}={cell}" for column, cell in row.items()) == (
        "site=high-street crossing=north start=2027-01-04T17:45:00+05:45 crossed=4 pedestrians=3 riders=1 "
        "from_kerb_0=2 from_kerb_1=0 from_kerb_2=1 from_unknown=1 calls=5 cancels=1 started=5 started_signal_known=4 "
        "started_against_signal=1 waits=3 wait_median_s=10 wait_p85_s=24 speed_median_mps=1.4 speed_p15_mps=1.4 "
        "watched_s=900 fault_s=0 silent_s=0 available_percent=100 site_events_lost=0"
    )


def test_a_quiet_street_a_fault_a_silent_unit_and_an_absent_collector_all_differ(office):
    unit = SimulatedUnit("old")
    heard = [*beats(unit, 0, 900), *beats(unit, 900, 990, north="kerb_hidden"), *beats(unit, 990, 1800)]
    listening = [(NOON_S - 5000, NOON_S + 2700), (NOON_S + 3600, NOON_S + 4500)]
    office.hear(*heard, listening=listening)
    rows = office.rows()
    assert cells(rows[:5], "crossed", "fault_s", "silent_s", "available_percent") == [
        ["0", "0", "0", "100"],
        ["0", "90", "0", "90"],
        ["", "0", "900", "0"],
        ["", "0", "0", ""],
        ["", "0", "900", "0"],
    ]
    assert cells(rows[6:7], "crossing", "available_percent") == [["south", "100"]]
    page = office.page.read_text()
    assert all(text in page for text in ("Kerb hidden", "release 0.1.0", "state silent")) and "Unexplained" not in page


def test_events_that_never_arrived_are_counted_across_the_collectors_restart(office):
    unit = SimulatedUnit("high-street")
    first, _, third = (unit.person(NOON_S) for _ in range(3))
    office.hear((NOON_S, first))
    office.hear((NOON_S, first + third))
    assert cells(office.rows(), "crossed", "site_events_lost") == [["2", "3"]]


@pytest.mark.parametrize("ahead_s", [-NOON_S, 3 * 86400])
def test_a_wrong_clock_is_corrected_until_it_is_set(office, ahead_s):
    unit = SimulatedUnit("high-street", ["north"])
    wrong = [*beats(unit, 0, 20, ahead_s=ahead_s), (NOON_S + 20, unit.person(NOON_S + 20 + ahead_s))]
    office.hear(*wrong, *beats(unit, 21, 40), (NOON_S + 40, unit.person(NOON_S + 40)))
    assert cells(office.rows(), "start", "crossed") == [["2027-01-04T12:00:00+00:00", "2"]]


def test_one_stray_date_does_not_swell_the_report(office):
    unit = SimulatedUnit("high-street")
    office.hear((NOON_S, [*unit.person(5), *unit.person(NOON_S), *unit.person(NOON_S + 900)]))
    assert len(office.rows()) == 2
    assert "left out" in office.run().output


def test_the_spring_day_is_an_hour_short(office):
    office.hear((NOON_S, SimulatedUnit("old").person(NOON_S)))
    rows = office.rows("--from", "2027-03-28", "--until", "2027-03-29", "--time-zone", "Europe/London")
    assert len(rows) == 92
    assert [row["start"][11:] for row in rows[3:5]] == ["00:45:00+00:00", "02:00:00+01:00"]


def test_an_open_period_starts_in_the_sites_own_time(office):
    unit = SimulatedUnit("east", ["north"], time_zone="Asia/Tokyo")
    office.hear((NOON_S, unit.heartbeats(NOON_S) + unit.person(NOON_S)))
    assert cells(office.rows("--from", "2027-01-04T20:45"), "crossed") == [[""], ["1"]]


def test_a_replay_becomes_a_survey(office):
    unit = SimulatedUnit("high-street")
    messages = [
        *unit.person(60),
        unit.event("fault", 900, faults=["dark"]),
        unit.event("recovered", 1000),
        *unit.person(1790),
    ]
    events = [event | {"t": datetime.fromisoformat(event["time"][:-1] + "+00:00").timestamp()} for _, event in messages]
    office.path.write_text("".join(json.dumps(event) + "\n" for event in events))
    rows = office.rows("--filmed", "2027-06-01T08:00", "--time-zone", "Europe/Paris")
    assert cells(rows, "start", "crossed", "watched_s", "fault_s") == [
        ["2027-06-01T08:00:00+02:00", "1", "900", "0"],
        ["2027-06-01T08:15:00+02:00", "1", "790", "100"],
    ]


def test_percentiles_are_numpys():
    random = np.random.default_rng(0)
    samples = Samples(random.choice([1, 2, 4], 200), random.gamma(2, 8, 200).round(1))
    expected = [np.percentile(samples.values[samples.quarter == n], 85) if n in (1, 2, 4) else np.nan for n in range(6)]
    np.testing.assert_allclose(samples.percentiles(6, 85)[0], expected)


def test_names_stay_text_in_a_spreadsheet():
    assert all(
        as_text(name) == f'"\'{name}"' for name in ("=1+1", "@a", "-a", "+a", "007", "1e5", "3-4", "MAR-1", "true")
    )
    assert all(as_text(name) == f'"{name}"' for name in ("high-street", "5th", "a;=1", "süd 2", "market-street-2"))
    assert as_text('a"b') == '"a""b"'


def test_old_rows_are_pruned(office):
    unit = SimulatedUnit("high-street")
    office.hear((NOON_S, unit.person(NOON_S)), (NOON_S + 9000, unit.person(NOON_S + 9000)))
    with database.writing(office.path) as db, db:
        database.prune(db, NOON_S + 1)
        assert db.execute("SELECT count(*) FROM events").fetchone() == (3,)
    assert cells(office.rows(), "start") == [["2027-01-04T14:30:00+00:00"]]


def test_bad_input_names_its_cause(office):
    def refusal(*options):
        result = office.run(*options)
        assert result.exit_code == 2
        return result.output

    assert "No such file" in refusal()
    office.path.write_text("site: high-street\n")
    assert "fleet.db:1: expected a database" in refusal()
    office.path.unlink()
    office.hear((NOON_S, []))
    assert "nothing was heard" in refusal()
    office.hear((NOON_S, SimulatedUnit("old").person(NOON_S)))
    assert "IANA" in refusal("--time-zone", "../x")
    assert "must be like" in refusal("--from", "yesterday")
    assert "later than" in refusal("--from", "2027-01-02", "--until", "2027-01-01")
    assert "different files" in refusal("--csv", office.path)
    sqlite3.connect(office.path).execute("PRAGMA user_version = 2").connection.close()
    assert "format 2" in refusal()


def test_the_fleets_page_puts_trouble_first_keeps_names_text_and_fits_a_phone(office):
    alarm = {"alarm": "camera_down", "camera": "<b>east", "detail": "<script>alert(1)</script>"}
    name = '<img src=x onerror="alert(1)">' + "W" * 34
    well, ill = SimulatedUnit("a", release="0.2.0"), SimulatedUnit("b", [name], alarms=[alarm])
    gone = SimulatedUnit(name), SimulatedUnit("zones only", [])
    heard = [batch for unit in (well, ill, *gone) for batch in beats(unit, 0, 10)]
    last = [*well.person(NOON_S, from_kerb=1), *ill.person(NOON_S, name), (f"kerbwatch/{name}/status", b"offline")]
    office.hear(*heard, (NOON_S + 10, last), listening=[(NOON_S, NOON_S + 10)])
    office.rows()
    with chromium() as browser:
        page, requests = browser.new_page(viewport={"width": 360, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(office.page.as_uri())
        assert page.locator(".fleet tbody th").all_inner_texts() == [name, "b", "a", "zones only"]
        assert page.locator(".fleet .state").all_inner_texts() == ["offline", "alarm", "working", "working"]
        assert "camera down: <b>east (<script>alert(1)</script>)" in page.inner_text(".fleet")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert len(requests) == 1 and not page.locator("img, script").count()


def test_a_crossing_that_the_broker_refuses_is_a_fault_and_one_that_was_removed_is_not(office):
    unit = SimulatedUnit("high-street", ["kept", "refused", "removed"])
    heard = beats(unit, 0, 900)
    unit.crossings, unit.health = ["kept"], {"alarms": [{"alarm": "not_connected", "crossing": "refused"}]}
    for now_s, messages in beats(unit, 7200, 8100):
        will = messages[0][1] | {"call": True, "reason": "fault", "seq": 0}
        heard.append((now_s, [*messages, ("kerbwatch/high-street/crossing/refused", will)]))
    office.hear(*heard, listening=[(NOON_S, NOON_S + 8100)])
    assert cells(office.rows("--from", "2027-01-04T14:00"), "available_percent") == [["100"], ["0"], [""]]
    assert "Not connected" in office.page.read_text()
