"""A camera that streams over HTTP on loopback, with each picture's number drawn into it; and a slow link."""

import contextlib
import io
import itertools
import select
import socket
import threading
import time
from fractions import Fraction
from types import SimpleNamespace

import av
import cv2
import numpy as np

from tests.support.web import web_server

FPS, BITS = 20, 12
KINDS = {  # encoder, its options, and container
    "h264-ts": ("libx264", {"preset": "ultrafast"}, "mpegts"),
    "h264-ts-b-frames": (
        "libx264",
        {"preset": "superfast", "bf": "2", "b_strategy": "0", "sc_threshold": "0"},
        "mpegts",
    ),
    "h265-ts": (
        "libx265",
        {"preset": "ultrafast", "x265-params": "log-level=none:bframes=0:open-gop=0:scenecut=0"},
        "mpegts",
    ),
    "h264-raw": ("libx264", {"preset": "ultrafast"}, "h264"),
}


def draw(number, size):
    bits = np.array([[255 * (number >> bit & 1) for bit in range(BITS)]], np.uint8)
    return cv2.cvtColor(cv2.resize(bits, size, interpolation=cv2.INTER_NEAREST), cv2.COLOR_GRAY2BGR)


def number_in(image):
    columns = (np.arange(BITS) + 0.5) / BITS * image.shape[1]
    return int((image[image.shape[0] // 2, columns.astype(int), 0] > 127) @ 2 ** np.arange(BITS))


def encode(kind, numbers, size=(192, 144), group=FPS // 2):
    """The bytes of each picture in turn, with a key frame at the start of every `group`."""
    if kind == "mjpeg":
        jpegs = (cv2.imencode(".jpg", draw(number, size))[1].tobytes() for number in numbers)
        return [b"--f\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(j), j) for j in jpegs]
    (encoder, options, form), file, cuts = KINDS[kind], io.BytesIO(), [0]
    with av.open(file, "w", form, container_options={"flush_packets": "1"}) as output:
        stream = output.add_stream(encoder, FPS, options | {"g": str(group), "threads": "1"})
        stream.codec_context.width, stream.codec_context.height = size
        pictures = [av.VideoFrame.from_ndarray(draw(number, size), "bgr24") for number in numbers]
        for number, picture in zip(numbers, pictures):
            picture.pts, picture.time_base = 100 + number, Fraction(1, FPS)
        for packet in (packet for picture in [*pictures, None] for packet in stream.encode(picture)):
            output.mux_one(packet)
            cuts.append(file.tell())
    data = file.getvalue()
    return [data[start:end] for start, end in itertools.pairwise(cuts)]


@contextlib.contextmanager
def camera(kind, pieces, sent_s=lambda taken_s, start_s: taken_s, first=None, passing_s=0.0):
    """Picture n is taken n / FPS after `began_s`, and sent at `sent_s`, which is also given the connection's start.

    A connection starts at the next key frame, or at the picture that `first` gives. With `passing_s`, each picture
    takes that long to pass, in ten packets, and the later ones queue.
    """
    state = SimpleNamespace(began_s=time.monotonic(), connections=0, reached=0)
    state.age_s = lambda frame: time.monotonic() - state.began_s - number_in(frame.image) / FPS

    def answer(request):
        state.connections += 1
        request.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        request.begin(Content_Type="multipart/x-mixed-replace; boundary=f" if kind == "mjpeg" else "video/mp2t")
        start_s, group = time.monotonic() - state.began_s, 1 if kind == "mjpeg" else FPS // 2
        number = first(state) if first else int(start_s * FPS)
        for number in range(-(-number // group) * group, len(pieces)):  # noqa: B020
            time.sleep(max(0, state.began_s + sent_s(number / FPS, start_s) - time.monotonic()))
            packets, from_s = np.array_split(bytearray(pieces[number]), 10 if passing_s else 1), time.monotonic()
            for sent, packet in enumerate(packets, 1):
                time.sleep(max(0, from_s + passing_s * sent / len(packets) - time.monotonic()))
                request.wfile.write(packet.tobytes())
            state.reached = number

    with web_server(answer) as url:
        state.url = f"{url}/live"
        yield state


@contextlib.contextmanager
def slow_link(port, delay_s=0.0):
    """A relay to a port on loopback. What the server sends takes `stretch` times as long to pass as it did to come,
    and `delay_s` more.
    """
    link = SimpleNamespace(delay_s=delay_s, stretch=1.0, connections=0, lag_s=0.0)

    def carry(source, sink, slowed):
        pieces, arrival = [], threading.Semaphore(0)

        def take():
            with contextlib.suppress(OSError):
                while data := source.recv(1 << 16):
                    pieces.append((time.monotonic(), data))
                    arrival.release()
            arrival.release()

        threading.Thread(target=take, daemon=True).start()
        lag_s, last_s = 0.0, time.monotonic()
        with contextlib.suppress(OSError):
            while arrival.acquire() and pieces:
                came_s, data = pieces.pop(0)
                if slowed:
                    link.lag_s = lag_s = lag_s + (link.stretch - 1) * (came_s - last_s)
                    time.sleep(max(0, came_s + lag_s + link.delay_s - time.monotonic()))
                sink.sendall(data)
                last_s = came_s
        sink.close()

    def accept():
        with contextlib.suppress(OSError):
            while client := listener.accept()[0]:
                link.connections += 1
                server = socket.create_connection(("127.0.0.1", port))
                for arguments in ((client, server, False), (server, client, True)):
                    threading.Thread(target=carry, args=arguments, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        link.port = listener.getsockname()[1]
        threading.Thread(target=accept, daemon=True).start()
        yield link
        listener.shutdown(socket.SHUT_RDWR)


@contextlib.contextmanager
def encrypted(port, context):
    """TLS in front of a port on loopback. `received` counts the bytes that clients sent inside it."""
    front = SimpleNamespace(received=0)

    def carry(client):
        with (
            contextlib.suppress(OSError),
            context.wrap_socket(client, server_side=True) as outer,
            socket.create_connection(("127.0.0.1", port)) as inner,
        ):
            while True:
                for source in select.select([outer, inner], [], [])[0]:
                    if not (data := source.recv(1 << 16)):
                        return
                    front.received += len(data) * (source is outer)
                    (inner if source is outer else outer).sendall(data)

    def accept():
        with contextlib.suppress(OSError):
            while client := listener.accept()[0]:
                threading.Thread(target=carry, args=(client,), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        front.port = listener.getsockname()[1]
        threading.Thread(target=accept, daemon=True).start()
        yield front
        listener.shutdown(socket.SHUT_RDWR)
