"""A broker of the demo's own, and a subscriber to any broker."""

import asyncio
import contextlib
import logging
import queue
import socket
import threading
from collections.abc import Callable, Iterator

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from edge import InputError
from edge.config.mqtt import MqttConfig

LOOPBACK = "127.0.0.1"
ANSWER_WAIT_S = 5.0


@contextlib.contextmanager
def embedded_broker() -> Iterator[MqttConfig]:
    """Serve on a free loopback port."""
    try:
        from amqtt.broker import Broker
    except ModuleNotFoundError:
        raise InputError(
            "the demo's own broker is in the `demo` extra, which is not installed: install Kerbwatch with it "
            "(in a checkout, pip install '.[demo]'), or name a running broker with --broker HOST:PORT"
        ) from None
    logging.getLogger("amqtt").setLevel(logging.CRITICAL)  # it warns of every client that leaves
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    config = {
        "listeners": {"default": {"type": "tcp", "bind": f"{LOOPBACK}:{port}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }
    started, finished = threading.Event(), threading.Event()

    async def serve() -> None:
        broker = Broker(config)
        await broker.start()
        started.set()
        while not finished.is_set():
            await asyncio.sleep(0.1)
        await broker.shutdown()

    thread = threading.Thread(target=lambda: asyncio.run(serve()), name="broker", daemon=True)
    thread.start()
    while not started.wait(0.1):
        if not thread.is_alive():
            raise InputError(f"the demo's broker could not start on {LOOPBACK}:{port}; name another with --broker")
    try:
        yield MqttConfig(host=LOOPBACK, port=port)
    finally:
        finished.set()
        thread.join(ANSWER_WAIT_S)


@contextlib.contextmanager
def subscription(broker: MqttConfig, topic: str, hear: Callable[[bytes], None]) -> Iterator[None]:
    """Unlike the daemon, which waits for its broker as long as it takes, this fails at once if there is none."""
    answers: queue.Queue[str | None] = queue.Queue()
    client = Client(CallbackAPIVersion.VERSION2)

    def on_connect(_client: Client, _data: object, _flags: object, code: ReasonCode, _properties: object) -> None:
        if code.is_failure:
            answers.put(f"it refused the connection ({code})")
        else:
            client.subscribe(topic, qos=1)

    client.on_connect = on_connect
    client.on_subscribe = lambda *_: answers.put(None)
    client.on_message = lambda _c, _d, message: hear(bytes(message.payload))
    try:
        try:
            client.connect(broker.host, broker.port)
            client.loop_start()
            problem = answers.get(timeout=ANSWER_WAIT_S)
        except OSError as error:
            problem = error.strerror or str(error)
        except queue.Empty:
            problem = "what listens there does not answer as an MQTT broker"
        if problem:
            raise InputError(f"cannot use the broker at {broker.host}:{broker.port}: {problem}")
        yield
    finally:
        client.disconnect()
        client.loop_stop()
