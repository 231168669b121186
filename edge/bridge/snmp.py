"""GET and SET of integers, one request at a time. No error here quotes pysnmp's own text, which can hold a secret."""

import asyncio
import gc
import socket
import time
from collections.abc import Sequence
from typing import Any

from pyasn1.type.univ import Integer
from pysnmp.carrier.asyncio.dgram import udp, udp6
from pysnmp.entity import config as store
from pysnmp.entity.engine import SnmpEngine
from pysnmp.entity.rfc3413.cmdgen import GetCommandGenerator, SetCommandGenerator
from pysnmp.proto import errind
from pysnmp.proto.rfc1902 import Integer32, Null

from edge import InputError
from edge.bridge.config import Ntcip

AUTH_PROTOCOLS = {
    "md5": store.USM_AUTH_HMAC96_MD5,
    "sha": store.USM_AUTH_HMAC96_SHA,
    "sha256": store.USM_AUTH_HMAC192_SHA256,
    "sha512": store.USM_AUTH_HMAC384_SHA512,
}
MESSAGE_MODELS = {"1": 0, "2c": 1, "3": 3}
TARGET = "controller"
EXCHANGES = 3  # in one request of version 3, which first learns the agent's identity and clock
RENEW_S = 5.0


class SnmpError(Exception):
    """Its text ends the sentence "the controller ..."."""


class NoAnswer(SnmpError):
    pass


class Refusal(SnmpError):
    pass


class Session:
    """For one thread. pysnmp's lower layer is used, since the upper one loads MIBs that numeric names do not need."""

    def __init__(self, config: Ntcip) -> None:
        self._config = config
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(lambda *_: None)  # asyncio would log a bad datagram, community and all
        self._engine: SnmpEngine | None = None
        self._opened_s = 0.0

    def get(self, oids: Sequence[str]) -> list[int]:
        values = self._request(GetCommandGenerator(), [(oid, Null("")) for oid in oids])
        if not all(isinstance(values.get(oid), Integer) for oid in oids):
            raise Refusal("has no such object")
        return [int(values[oid]) for oid in oids]

    def set(self, oid: str, value: int) -> None:
        self._request(SetCommandGenerator(), [(oid, Integer32(value))])

    def close(self) -> None:
        self._drop_engine()
        self._loop.close()

    def _request(self, generator: Any, bindings: list[tuple[str, Any]]) -> dict[str, Any]:
        try:
            failure, status, _index, answer = self._loop.run_until_complete(self._exchange(generator, bindings))
        except asyncio.TimeoutError:
            failure = errind.requestTimedOut
        except InputError as error:
            raise NoAnswer(f"cannot be asked: {error}") from None
        except OSError as error:
            raise NoAnswer(f"cannot be reached ({error.strerror})") from None
        except Exception as error:
            self._drop_engine()
            raise NoAnswer(f"cannot be asked ({type(error).__name__})") from None
        if failure:
            # The controller may have a new address or, in version 3, a new identity; or a secret's file was mended.
            if time.monotonic() - self._opened_s >= RENEW_S:
                self._drop_engine()
            if isinstance(failure, errind.RequestTimedOut):
                raise NoAnswer("does not answer")
            raise Refusal(f"rejects the login ({type(failure).__name__})")
        if status:
            raise Refusal(f"answers {status.prettyPrint()}")
        return {str(oid): value for oid, value in answer}

    async def _exchange(self, generator: Any, bindings: list[tuple[str, Any]]) -> Any:
        self._engine = self._engine or self._open()
        outcome = self._loop.create_future()

        def answered(_engine: Any, _handle: Any, *result: Any) -> None:
            if not outcome.done():
                outcome.set_result(result[:4])

        generator.send_varbinds(self._engine, TARGET, None, "", bindings, answered)
        # pysnmp times a request by the wall clock, which can be set back.
        return await asyncio.wait_for(outcome, EXCHANGES * self._config.timeout_s)

    def _open(self) -> SnmpEngine:
        config, self._opened_s = self._config, time.monotonic()
        community, auth, privacy = map(config.secret, ("community", "auth_password", "privacy_password"))
        # IPv4 first: a name may have both, and few controllers listen on the other.
        family, *_, address = min(socket.getaddrinfo(config.host, config.port, type=socket.SOCK_DGRAM))
        transport = udp.UdpTransport if family == socket.AF_INET else udp6.Udp6Transport
        domain = udp.DOMAIN_NAME if family == socket.AF_INET else udp6.DOMAIN_NAME
        engine = SnmpEngine()
        if community:
            store.add_v1_system(engine, TARGET, community)
            user, level = TARGET.encode(), "noAuthNoPriv"
        else:
            user, level = str(config.username).encode(), "authPriv" if privacy else "authNoPriv"
            cipher = store.USM_PRIV_CFB128_AES if privacy else store.USM_PRIV_NONE
            store.add_v3_user(engine, user, AUTH_PROTOCOLS[config.auth_protocol], auth, cipher, privacy)
        store.add_target_parameters(engine, TARGET, user, level, MESSAGE_MODELS[config.version])
        # No retries: a SET that is sent again would carry other managers' bits as they were a while ago.
        store.add_target_address(engine, TARGET, domain, address[:2], TARGET, round(100 * config.timeout_s), 0)
        store.add_transport(engine, domain, transport().open_client_mode())
        return engine

    def _drop_engine(self) -> None:
        if self._engine:
            self._engine.close_dispatcher()
            self._engine = None
            self._loop.run_until_complete(asyncio.sleep(0))  # in which the socket closes
            gc.collect()  # an engine is megabytes of cycles
