"""Doctor's reading of an NTCIP controller. It writes nothing."""

from collections.abc import Sequence
from contextlib import closing, suppress

from edge.bridge.config import DETECTORS, Ntcip, Output
from edge.bridge.doctor import FAIL, NOTE, OK, Findings
from edge.bridge.ntcip import ASC, bits_of, read_status
from edge.bridge.snmp import Refusal, Session, SnmpError

OPTIONS = {"detector": 0, "occupied_detector": 0b01, "longer_detector": 0b10}  # of pedestrianDetectorOptions
OPTION_NAMES = {0: "neither presence nor alternate timing", 0b01: "presence", 0b10: "alternate timing"}


def controller(config: Ntcip, outputs: Sequence[Output]) -> Findings:
    with closing(Session(config)) as session:
        try:
            for output in outputs:
                yield from _phase(session, output)
            if backup_s := _optional(session, f"{ASC}.3.3.0"):  # unitBackupTime
                yield NOTE, f"backup mode drops a stopped bridge's call {backup_s} s after anyone's last SET"
            yield NOTE, "nothing was written, so only a running bridge shows whether this login may place a call"
        except SnmpError as error:
            keys = "username and passwords" if config.version == "3" else "community"
            yield FAIL, f"{config.host}:{config.port} {error}: check the host, port, version and {keys}"


def _phase(session: Session, output: Output) -> Findings:
    if not (phase := output.phase):
        return
    walk_s, clear_s = (_optional(session, f"{ASC}.1.2.1.{column}.{phase}") for column in (2, 3))
    try:
        status = read_status(session, [phase])[phase]
    except Refusal as error:
        yield FAIL, f"phase {phase} has no status (the controller {error}): check its number, and the login"
        return
    if walk_s == 0:
        yield FAIL, f"phase {phase} has no walk time, so it serves no pedestrians: check its number"
    else:
        times = f", with {walk_s} s of walk and {clear_s} s of clearance" if walk_s and clear_s is not None else ""
        yield OK, f"phase {phase} shows {status.signal or 'nothing'}{times}"
    for oid in dict.fromkeys(bit.oid for bit in bits_of(output).values()):
        if _optional(session, oid) is None:
            yield FAIL, f"the controller lacks {oid}, which the bridge writes; detectors need NTCIP 1202 version 03"
    for key, number in output.given(*DETECTORS).items():
        # pedestrianDetectorCallPhase, NoActivity, MaxPresence and Options
        calls, idle_min, held_min, options = (_optional(session, f"{ASC}.2.7.1.{n}.{number}") for n in (2, 3, 4, 9))
        if calls not in (phase, None):
            yield FAIL, f"detector {number} belongs to phase {calls}, not {phase}"
        elif options is not None and options & 0b11 != OPTIONS[key]:
            # A presence detector places no call. Any other mismatch costs only time.
            verdict = FAIL if key == "detector" and options & OPTIONS["occupied_detector"] else NOTE
            yield verdict, f"as {key}, detector {number} should have {OPTION_NAMES[OPTIONS[key]]} in its options"
        elif calls:
            yield OK, f"detector {number} belongs to phase {phase}"
        if idle_min:
            yield NOTE, f"the controller takes detector {number} as failed after {idle_min} minutes with nobody"
        if held_min:
            yield NOTE, f"the controller takes detector {number} as failed once held for {held_min} minutes"


def _optional(session: Session, oid: str) -> int | None:
    with suppress(Refusal):
        return session.get([oid])[0]
    return None
